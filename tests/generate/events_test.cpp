#include <gmock/gmock.h>

#include "ratesynth/generate/generator.hpp"
#include "ratesynth/model/column_model.hpp"
#include "support/models.hpp"

namespace ratesynth::generate {
namespace {

const ColumnSpec step_column{"step", Kind::whole};
const ColumnSpec price_column{"price", Kind::number};
const ColumnSpec type_column{"type", Kind::category, {"view", "buy"}};
const ColumnSpec parent_column{"parent", Kind::number};

/// Takes a user through their row backwards, an hour a step, from an hour of their own. With
/// repeats they end by returning to their first item.
struct BackwardOrder final : model::ColumnModel {
  static void arrange(bool repeats, UserBlock& block) {
    Events& events = block.events;
    events.clear();
    for (int64_t user = 0; user < block.rows.users(); ++user) {
      const int32_t degree = block.rows.degree(user);
      for (int32_t step = 0; step < degree + (repeats ? 1 : 0); ++step) {
        events.items.push_back(block.rows.row(user)[degree - 1 - step % degree]);
        events.ratings().push_back(block.rows.row_values(user)[degree - 1 - step % degree]);
        events.times().push_back(3600 * ((block.first_user + user) % 20 + step));
        events.values<int64_t>(step_column).push_back(step);
        events.values<double>(price_column).push_back(step % 2 == 0 ? missing_number : step);
        events.values<int32_t>(type_column).push_back(step % 3 - 1);
      }
      events.offsets.push_back(std::ssize(events.items));
    }
  }

  void fit(Collective&, const Reference&, const model::FitOptions&, model::Fit&, Log&) override {}
  void list(model::Fields&) override {}
  void validate(const model::Model&) const override {}
  void extend(const model::Model& model, Schema& schema) const override {
    schema = {true,
              model.events > model.interactions,
              {rating_column, time_column, step_column, price_column, type_column},
              {},
              {parent_column}};
  }
  /// An item's parent, less a half unless it is that item.
  ItemTable item_table(const model::Model&, uint64_t,
                       const model::OriginOf& origin_of) const override {
    return {{parent_column}, [origin_of](Range items) {
              Columns rows;
              for (auto item = static_cast<int32_t>(items.begin); item < items.end; ++item) {
                const auto [parent, is_parent] = origin_of(item);
                rows.values<double>(parent_column).push_back(parent - (is_parent ? 0 : 0.5));
              }
              return rows;
            }};
  }
  int64_t count_events(const model::Model& model, uint64_t, const UserBlock& block) const override {
    return block.rows.size() + (model.schema().repeats ? block.rows.users() : 0);
  }
  model::ColumnSampler make_sampler(const model::Model& model, uint64_t) const override {
    return std::bind_front(arrange, model.schema().repeats);
  }
};

class GeneratedEvents : public testing::TestWithParam<bool> {
 protected:
  GeneratedEvents() {
    model.columns.push_back(std::make_shared<BackwardOrder>());
    model.events = model.interactions + (GetParam() ? model.users : 0);
    model.time_span = {0, 1'000'000};
  }

  /// Checks that the generator had counted it right.
  UserBlock made(const GeneratorOptions& options) const {
    constexpr Range users{7, 3007};
    Generator generator(model, options);
    UserBlock block;
    generator.generate(users, block);
    const InteractionCounts counts = generator.count(users);
    EXPECT_EQ(counts.training, block.rows.size());
    EXPECT_EQ(counts.held_out, block.held_out.size());
    EXPECT_EQ(counts.training_events, block.events.size());
    EXPECT_EQ(counts.held_out_events, block.held_out_events.size());
    return block;
  }

  model::Model model = test::fitted(test::planted_rows({.with_ratings = true}),
                                    {.clusters = 5, .keep_ratings = true});
};

INSTANTIATE_TEST_SUITE_P(WithAndWithoutRepeats, GeneratedEvents, testing::Bool());

TEST_P(GeneratedEvents, HoldOutTheLatestOfTheSameEvents) {
  const UserBlock whole = made({});
  const UserBlock share = made({.test_fraction = 0.25});
  const UserBlock last = made({.leave_one_out = true});
  for (const UserBlock* block : {&share, &last}) {
    EXPECT_TRUE(whole_events(*block) == whole.events);
    EXPECT_TRUE(whole_rows(*block) == whole.rows);
  }
  EXPECT_NEAR(share.held_out_events.size(), 0.25 * whole.events.size(), 150);
  for (int64_t user = 0; user < whole.events.users(); ++user) {
    ASSERT_GE(share.events.length(user), 1);
    if (share.held_out_events.length(user) > 0) {
      ASSERT_EQ(
          share.held_out_events.values<int64_t>(step_column)[share.held_out_events.offsets[user]],
          share.events.length(user));
    }
    ASSERT_EQ(last.held_out_events.length(user), whole.events.length(user) > 1 ? 1 : 0);
  }
  // A return is to an item that training has.
  EXPECT_EQ(last.held_out.size(), GetParam() ? 0 : last.held_out_events.size());
}

TEST_P(GeneratedEvents, AreCutAtOneMomentEvenBeforeAUserStarts) {
  const UserBlock block = made({.test_after = 36'000});
  EXPECT_EQ(std::ranges::max(block.events.times()), 36'000);
  EXPECT_EQ(std::ranges::min(block.held_out_events.times()), 39'600);
  EXPECT_TRUE(whole_events(block) == made({}).events);
  EXPECT_EQ(block.rows.degree(4), 0);
}

TEST_P(GeneratedEvents, HaveTheVariantsOfTheirRows) {
  UserBlock block = made({.catalog_scale = 7});
  const Interactions rows = block.rows;
  derive_rows(block);
  EXPECT_TRUE(block.rows == rows);
  for (int32_t& item : block.events.items) item /= 7;
  EXPECT_TRUE(block.events == made({}).events);
}

TEST_P(GeneratedEvents, KeepTheirColumnsAndHaveItemsThatKnowTheirParents) {
  const Events real = made({}).events;
  for (const GeneratorOptions& options :
       {GeneratorOptions{.catalog_scale = 3}, GeneratorOptions{.items = 3 * model.items()}}) {
    const Events events = made(options).events;
    EXPECT_TRUE(events.columns == real.columns);
    const Columns rows =
        Generator(model, options).item_table().rows({0, item_count(model, options)});
    const std::span<const double> parents = rows.values<double>(parent_column);
    int64_t made_up = 0;
    for (int64_t entry = 0; entry < events.size(); ++entry) {
      const int32_t item = events.items[entry];
      const bool is_real = options.items > 0 ? item < model.items() : item % 3 == 0;
      ASSERT_EQ(parents[item], real.items[entry] - (is_real ? 0 : 0.5));
      made_up += is_real ? 0 : 1;
    }
    EXPECT_GT(made_up, 0);
  }
}

}  // namespace
}  // namespace ratesynth::generate
