#include <gtest/gtest.h>

#include "private_fit/estimate/build_model.hpp"
#include "private_fit/measure/accounting.hpp"
#include "private_fit/watched_mechanism.hpp"
#include "ratesynth/methods/table.hpp"
#include "ratesynth/model/column_model.hpp"
#include "ratesynth/model/trial_users.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth::private_fit {
namespace {

/// Its noise follows from the sum, and so is the same whichever rank adds it.
struct PlacelessMechanism : WatchedMechanism {
  using WatchedMechanism::WatchedMechanism;
  void add_noise(std::span<int64_t> sums, NoiseScale scale) override {
    for (int64_t& sum : sums)
      sum += std::llround(
          std::ldexp(RandomStream(1, Purpose("noise"), sum).normal(), scale.sigma_bits));
  }
};

template <class Source = WatchedMechanism>
model::Model seeded_fit(const Interactions& rows, const Options& options, int rank_count = 1) {
  return test::result_on_ranks(rank_count, [&](Collective& ranks) {
    Log silent;
    Source mechanism(1 + ranks.rank());
    const Statistics noisy =
        measure(ranks, test::share_of(ranks, rows), options, mechanism, silent);
    const NodeTables node(ranks);
    model::Model model;
    if (node.leads()) model = build_model(noisy, options.seed, silent);
    share_on_node(model, {methods::all()}, node);
    model::validate(model);
    return model;
  });
}

Interactions users_of(const model::Model& model) {
  Interactions all;
  const auto sampler = model.item_model->make_sampler(model, 1);
  model::TrialUsers::exactly(model, 2000)
      .draw(SingleRank(), *sampler, 0, [&](const Interactions& rows) {
        all.add_rows(rows, {0, rows.users()});
      });
  return all;
}

/// The share of the pairs of a user's items that are in one of the four planted groups.
double group_loyalty(const Interactions& rows) {
  double alike = 0;
  double pairs = 0;
  for (int64_t user = 0; user < rows.users(); ++user) {
    std::array<double, 4> counts{};
    for (const int32_t item : rows.row(user)) alike += counts[item % 4]++;
    pairs += rows.degree(user) * (rows.degree(user) - 1) / 2.0;
  }
  return alike / pairs;
}

TEST(PrivateFit, IsTheSameOnAnyRanksWithAnInjectedSource) {
  const Interactions rows = test::planted_rows({.users = 150, .with_ratings = true});
  for (const Options& options :
       {Options{.epsilon = 30, .catalogue = numerals(130), .rating_levels = {1, 2, 3, 4, 5}},
        Options{.epsilon = 30}}) {
    EXPECT_TRUE(seeded_fit<PlacelessMechanism>(rows, options) ==
                seeded_fit<PlacelessMechanism>(rows, options, 5));
  }
}

TEST(PrivateFit, LearnsFactorsAndRatingLevels) {
  const Interactions rows = test::planted_rows({.users = 2000, .with_ratings = true});
  const Interactions made = users_of(seeded_fit(
      rows, {.epsilon = 4, .catalogue = numerals(120), .rating_levels = {1, 2, 3, 4, 5}}));
  EXPECT_NEAR(group_loyalty(made), group_loyalty(rows), 0.15);
  EXPECT_NEAR(made.size(), rows.size(), 0.05 * rows.size());
  for (const float level : {1, 2, 3, 4, 5}) {
    EXPECT_NEAR(std::ranges::count(made.values, level), std::ranges::count(rows.values, level),
                0.04 * rows.size());
  }
}

TEST(PrivateFit, InventsNoFactorsFromNoise) {
  const Interactions rows = test::planted_rows({.users = 600});
  EXPECT_NEAR(
      group_loyalty(users_of(seeded_fit(rows, {.epsilon = 0.5, .catalogue = numerals(120)}))), 0.25,
      0.02);
}

TEST(PrivateFit, GivesAValidModelHoweverLittleThereIs) {
  for (const double epsilon : {1e-3, 1e6}) {
    for (const int32_t items : {1, 40}) {
      const Interactions rows = test::make_rows(items, {first_items(items)});
      EXPECT_EQ(seeded_fit(rows, {.epsilon = epsilon, .catalogue = numerals(items)}).items(),
                items);
      const model::Model unnamed = seeded_fit(rows, {.epsilon = epsilon});
      EXPECT_TRUE(unnamed.item_ids[0].starts_with("item-"));
    }
  }
}

TEST(PrivateFit, LowersDeltaForManyUsersAndKeepsToIt) {
  const Interactions rows = test::make_rows(1, std::vector(150'000, first_items(1)));
  WatchedMechanism mechanism(1);
  const model::Guarantee guarantee =
      measure_alone(rows, {.catalogue = numerals(1)}, mechanism).guarantee;
  const std::vector<float>& mus = guarantee.mus;
  double spent = 0;
  for (const double mu : mus) spent += mu * mu;
  EXPECT_EQ(guarantee.delta, 1e-7);
  EXPECT_NEAR(delta_of(std::sqrt(spent), 1), 0.98e-7, 0.02e-7);
}

}  // namespace
}  // namespace ratesynth::private_fit
