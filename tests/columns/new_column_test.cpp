// All that a new column takes: one class, and a place in a table. tests/store/dataset_test.cpp and
// tests/python/test_columns.py follow such a column from a block into every format.
#include <gmock/gmock.h>

#include "ratesynth/columns/table.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/methods/table.hpp"
#include "ratesynth/store/files.hpp"
#include "ratesynth/store/model_file.hpp"
#include "support/models.hpp"

namespace ratesynth::columns::new_column_test {
namespace {

const ColumnSpec size_column{"size", Kind::whole};

/// Each event has the largest size in which its item was had.
struct Sizes final : model::ColumnModel {
  std::vector<int64_t> by_item;

  void fit(Collective& ranks, const Reference& reference, const model::FitOptions&, model::Fit&,
           Log&) override {
    if (!reference.schema.has(size_column)) return;
    by_item.resize(reference.rows.item_count);
    const int32_t* item = reference.events.items.data();
    for (const int64_t size : reference.events.values<int64_t>(size_column)) {
      int64_t& largest = by_item[*item++];
      largest = std::max(largest, size);
    }
    ranks.allreduce(by_item, Reduction::max);
  }
  void list(model::Fields& add) override { add.optional("sizes", by_item); }
  void validate(const model::Model& model) const override {
    require(by_item.empty() || std::ssize(by_item) == model.items(), "its sizes are malformed");
  }
  void extend(const model::Model&, Schema& schema) const override {
    if (!by_item.empty()) schema.columns.push_back(size_column);
  }
  model::ColumnSampler make_sampler(const model::Model&, uint64_t) const override {
    if (by_item.empty()) return {};
    return [this](UserBlock& block) {
      Buffer<int64_t>& sizes = block.events.values<int64_t>(size_column);
      sizes.clear();
      for (const int32_t item : block.events.items) sizes.push_back(by_item[item]);
    };
  }
};

TEST(NewColumn, IsFittedStoredDrawnAndSplitThroughTheTableAlone) {
  // Order, and this one in the place of the general model of kept columns.
  const std::array<model::ColumnMaker, 2> table{all().front(), model::blank_column<Sizes>};
  const model::Model fitted = test::result_on_ranks(2, [&](Collective& ranks) {
    Reference reference = test::share_of(ranks, test::planted_rows({}));
    reference.schema = {.order = true, .columns = {size_column}};
    reference.events = {reference.rows.offsets, reference.rows.items};
    for (const int32_t item : reference.rows.items)
      reference.events.values<int64_t>(size_column).push_back(1000 + item);
    Log silent;
    return fit_columns(ranks, reference, {}, table,
                       fit_items(ranks, reference, methods::named("paper"), {}, silent), silent);
  });

  store::start_hdf5();
  const test::ScratchFolder scratch;
  store::write_model(scratch / "model.h5", fitted, false);
  EXPECT_THAT(test::error_of([&] {
                store::read_model(scratch / "model.h5", {methods::all(), all()});
              }),
              testing::HasSubstr("lacks \"sizes\""));
  const model::Model model = store::read_model(scratch / "model.h5", {methods::all(), table});
  EXPECT_TRUE(model.schema() == Schema({.order = true, .columns = {size_column}}));

  UserBlock block;
  generate::Generator(model, {.test_fraction = 0.3}).generate({0, 300}, block);
  for (const Events* part : {&block.events, &block.held_out_events}) {
    std::vector<int64_t> expected;
    for (const int32_t item : part->items) expected.push_back(1000 + item);
    EXPECT_GT(expected.size(), 300U);
    EXPECT_THAT(part->values<int64_t>(size_column), testing::ElementsAreArray(expected));
  }
}

}  // namespace
}  // namespace ratesynth::columns::new_column_test
