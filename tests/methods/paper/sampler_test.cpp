#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <set>

#include "methods/paper/cluster_table.hpp"
#include "methods/paper/rating_table.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/sampling/user_keys.hpp"
#include "support/models.hpp"

namespace ratesynth::methods::paper {
namespace {

using generate::generate_rows;

/// The probability of each set, as a bit mask, after `degree` draws without replacement.
std::map<uint32_t, double> exact_set_chances(const std::vector<uint32_t>& weights, int32_t degree) {
  std::map<uint32_t, double> chances{{0, 1.0}};
  for (int32_t draw = 0; draw < degree; ++draw) {
    std::map<uint32_t, double> next;
    for (const auto& [set, chance] : chances) {
      double left = 0;
      for (size_t i = 0; i < weights.size(); ++i) left += (set >> i & 1) != 0 ? 0 : weights[i];
      for (size_t i = 0; i < weights.size(); ++i) {
        if ((set >> i & 1) == 0) next[set | 1U << i] += chance * weights[i] / left;
      }
    }
    chances = next;
  }
  return chances;
}

void expect_exact_chances(const std::vector<uint32_t>& weights, int32_t degree, int32_t spacing) {
  constexpr int64_t users = 60000;
  const Interactions rows =
      generate_rows(test::weighted_model(weights, degree, spacing), {}, {0, users});
  std::map<uint32_t, double> seen;
  for (int64_t user = 0; user < users; ++user) {
    uint32_t set = 0;
    for (const int32_t item : rows.row(user)) set |= 1U << (item / spacing);
    ++seen[set];
  }
  for (const auto& [set, chance] : exact_set_chances(weights, degree)) {
    EXPECT_NEAR(seen[set], chance * users,
                1 + 4.5 * std::sqrt(users * chance * std::abs(1 - chance)))
        << "set " << set << " at degree " << degree;
    seen.erase(set);
  }
  EXPECT_THAT(seen, testing::IsEmpty());
}

TEST(PaperSampler, MatchesExactChancesWithoutReplacement) {
  for (const int32_t degree : {1, 2, 3, 5, 6}) {
    expect_exact_chances({1, 2, 3, 5, 8, 21}, degree, 1);
    expect_exact_chances({10000, 20000, 30000, 50000, 80000, 210000}, degree, 20000);
    expect_exact_chances({10000, 20000, 30000, 50000, 80000, 210000}, degree, 2);
  }
}

TEST(PaperSampler, StaysExactAndFinishesWhenWeightsAreVerySkewed) {
  // Rejection alone would need a billion draws for each user in the first case. In the second it
  // succeeds for some users and is given up for others.
  expect_exact_chances({3000000000, 1, 2, 4, 1000000}, 4, 1);
  expect_exact_chances({300, 1, 2, 4, 7}, 3, 1);
}

/// The item that 32 bits give, or the size of the catalogue for "draw again".
int32_t item_drawn(const ClusterTable& table, uint32_t bits) {
  const uint64_t product = uint64_t{bits} * table.rejected_outcome;
  uint64_t outcome = product % (uint64_t{1} << 32) < table.spare_patterns ? ~0U : product >> 32;
  if (table.alias) outcome = table.alias->drawer()(bits);
  outcome = std::min<uint64_t>(outcome, table.rejected_outcome);
  if (!table.narrow_items.empty()) return table.narrow_items[outcome];
  return static_cast<int32_t>(table.wide_items.empty() ? outcome : table.wide_items[outcome]);
}

TEST(PaperSampler, TakesTheFirstDistinctDrawsAtEveryDegreeAndOnEveryPath) {
  RandomStream random(1, Purpose("weights"), 0);
  // Urns and alias tables, narrow and wide. The heaviest weights have a third of all draws
  // rejected.
  for (const auto& [items, spacing, heaviest] : {std::tuple(900, 1, 9),
                                                 {900, 1, 6000000},
                                                 {30000, 3, 2},
                                                 {9000, 9, 600000},
                                                 {35000, 2, 100}}) {
    std::vector<uint32_t> weights(items);
    for (uint32_t& weight : weights) weight = 1 + random.below(heaviest);
    model::Model model = test::weighted_model(weights, 1, spacing);
    const ClusterTable table(model, test::own_item_model<ClusterHistograms>(model), 0);
    model.degrees = {};
    for (int32_t degree = 1; degree < 700; degree += 1 + degree / 40) {
      model.degrees.keys.push_back(degree);
      // Enough short rows of one degree to be drawn abreast.
      model.degrees.counts.push_back(degree <= 18 ? 12 : 1);
    }
    model.degrees.offsets.push_back(std::ssize(model.degrees.keys));

    const Interactions rows = generate_rows(model, {}, {0, 600});
    Buffer<uint32_t> bits;
    for (int64_t user = 0; user < rows.users(); ++user) {
      sampling::fill_user_bits(random_key(default_seed, Purpose("items"), user),
                               100 + 12 * rows.degree(user), bits);
      std::set<int32_t> expected;
      for (size_t draw = 0; std::ssize(expected) < rows.degree(user); ++draw) {
        expected.insert(item_drawn(table, bits.at(draw)));
        expected.erase(model.items());
      }
      ASSERT_TRUE(std::ranges::equal(rows.row(user), expected)) << "degree " << rows.degree(user);
    }
    test::on_every_vector_path([&] { EXPECT_TRUE(generate_rows(model, {}, {0, 600}) == rows); });
  }
}

TEST(PaperSampler, DrawsRatingsAsTheClusterGaveThem) {
  Interactions rows = test::make_rows(2, {{0, 1}, {0, 1}, {0, 1}, {0, 1}});
  rows.values = {0.5, 4, 0.5, 4, 0.5, 4, 3.5, 4};
  const model::Model model = test::fitted(rows, {.clusters = 1, .keep_ratings = true});
  const Buffer<float> ratings = generate_rows(model, {}, {0, 10000}).values;
  EXPECT_NEAR(std::ranges::count(ratings, 0.5F), 7500, 200);
  EXPECT_NEAR(std::ranges::count(ratings, 3.5F), 2500, 200);
  EXPECT_EQ(std::ranges::count(ratings, 4.0F), 10000);
}

TEST(PaperSampler, GivesEachItemItsOwnRatingInLargeAndSmallClusters) {
  // One user has every other item, and the rest have three each.
  std::vector<std::vector<int32_t>> users(1);
  for (int32_t item = 0; item < 200; item += 2) users[0].push_back(item);
  for (int32_t item = 1; item < 130; item += 2) users.push_back({item, item + 31, item + 70});
  Interactions rows = test::make_rows(200, users);
  rows.values.assign(rows.items.begin(), rows.items.end());
  const model::Model model = test::fitted(rows, {.clusters = 30, .keep_ratings = true});
  const Interactions made = generate_rows(model, {}, {0, 2000});
  EXPECT_THAT(made.values, testing::ElementsAreArray(made.items));
}

TEST(PaperSampler, GivesEachItemItsOwnRatingWhenCountsAreTooLargeToPack) {
  std::vector<std::vector<int32_t>> users(1 << 16);
  for (size_t user = 0; user < users.size(); ++user)
    users[user] = {0, static_cast<int32_t>(1 + user % 9)};
  Interactions rows = test::make_rows(10, users);
  rows.values.assign(rows.items.begin(), rows.items.end());
  const model::Model model = test::fitted(rows, {.clusters = 1, .keep_ratings = true});
  ASSERT_EQ(
      RatingTable(model, dynamic_cast<const ClusterHistograms&>(*model.item_model), 0).count_bits,
      0);
  const Interactions made = generate_rows(model, {}, {0, 2000});
  EXPECT_THAT(made.values, testing::ElementsAreArray(made.items));
}

}  // namespace
}  // namespace ratesynth::methods::paper
