#include "ratesynth/model/column_model.hpp"

namespace ratesynth::model {
namespace {

class StagedSampler final : public ItemSampler {
 public:
  StagedSampler(const Model& model, uint64_t seed, const NodeTables& node)
      : items_(model.item_model->make_sampler(model, seed, node)) {
    for (const auto& column : model.columns) {
      if (auto sampler = column->make_sampler(model, seed)) columns_.push_back(std::move(sampler));
    }
  }

  void fill(UserBlock& block) override {
    items_->fill(block);
    for (const ColumnSampler& fill_column : columns_) fill_column(block);
  }

 private:
  std::unique_ptr<ItemSampler> items_;
  std::vector<ColumnSampler> columns_;
};

}  // namespace

Model Registry::blank_model(int64_t method_code) const {
  Model model;
  const auto method = std::ranges::find(methods, method_code, &Method::code);
  if (method == methods.end()) return model;
  model.method = *method;
  model.item_model = model.method->blank();
  for (const ColumnMaker make_column : columns) model.columns.push_back(make_column());
  return model;
}

Model fit_columns(Collective& ranks, const Reference& reference, const FitOptions& options,
                  std::span<const ColumnMaker> columns, Fit so_far, Log& log) {
  for (const ColumnMaker make_column : columns) {
    const std::shared_ptr<ColumnModel> column = make_column();
    column->fit(ranks, reference, options, so_far, log);
    so_far.model.columns.push_back(column);
  }
  return std::move(so_far.model);
}

std::unique_ptr<ItemSampler> make_sampler(const Model& model, uint64_t seed,
                                          const NodeTables& node) {
  return std::make_unique<StagedSampler>(model, seed, node);
}

int64_t count_events(const Model& model, uint64_t seed, const UserBlock& block) {
  int64_t events = 0;
  for (const auto& column : model.columns) events += column->count_events(model, seed, block);
  return events;
}

void share_on_node(Model& model, const Registry& registry, const NodeTables& node) {
  node.share([&](TableList& add) {
    int64_t code = node.leads() ? model.method->code : 0;
    add(code);
    if (!node.leads()) model = registry.blank_model(code);
    for (const Field& field : model.fields()) {
      std::visit([&](auto* value) { add(*value); }, field.value);
    }
  });
}

}  // namespace ratesynth::model
