#include "ratesynth/generate/generator.hpp"

#include <fmt/format.h>

#include "generate/stages.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/model/method.hpp"

namespace ratesynth::generate {

struct Generator::Stages {
  const model::Model& model;
  GeneratorOptions options;
  int32_t item_count = scaled_item_count(model, options.catalog_scale);
  ProfileSampler profiles{model, options.seed};
  /// Built at first use, since planning only counts.
  std::unique_ptr<model::ItemSampler> items = {};
  sampling::UserKeys variant_keys = {};
  Splitter splitter{options};
};

int32_t scaled_item_count(const model::Model& model, int32_t catalog_scale) {
  const int64_t items = int64_t{model.items()} * catalog_scale;
  if (items <= int32_limit) return static_cast<int32_t>(items);
  throw Error(
      fmt::format("{} gives {} items, past the limit of {} (2^31 - 1); this model allows {}",
                  option("catalog_scale", std::to_string(catalog_scale)), with_commas(items),
                  with_commas(int32_limit), int32_limit / model.items()));
}

Generator::Generator(const model::Model& model, const GeneratorOptions& options)
    : stages_(new Stages{model, options}) {}

Generator::~Generator() = default;

void Generator::generate(Range users, UserBlock& block) {
  const model::Model& model = stages_->model;
  const GeneratorOptions& options = stages_->options;
  if (!stages_->items) stages_->items = model.tastes->make_sampler(model, options.seed);

  Interactions& rows = block.rows;
  const auto resize = [&](int64_t entries) {
    rows.items.resize(entries);
    rows.values.resize(model.has_ratings() ? entries : 0);
  };

  stages_->profiles.draw(users, block);
  rows.item_count = stages_->item_count;
  resize(rows.size() + model::row_slack);
  stages_->items->fill(block);
  if (options.catalog_scale > 1) {
    stages_->variant_keys.derive(options.seed, Purpose("variants"), users);
    choose_variants(stages_->variant_keys, options.catalog_scale, rows);
  }
  resize(rows.size());

  block.held_out.clear();
  if (options.splits()) stages_->splitter.split(block);
}

InteractionCounts Generator::count(Range users) {
  constexpr int64_t users_in_cache = 2048;
  InteractionCounts counts;
  UserBlock block;
  for (int64_t first = users.begin; first < users.end; first += users_in_cache) {
    stages_->profiles.draw(overlap({first, first + users_in_cache}, users), block);
    if (stages_->options.splits()) stages_->splitter.draw_counts(block);
    counts.training += block.rows.size() - block.held_out.size();
    counts.held_out += block.held_out.size();
  }
  return counts;
}

Interactions generate_rows(const model::Model& model, const GeneratorOptions& options,
                           Range users) {
  UserBlock block;
  Generator(model, options).generate(users, block);
  return std::move(block.rows);
}

}  // namespace ratesynth::generate
