#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "methods/factors/fit_steps.hpp"
#include "methods/factors/sampler_kernels.hpp"
#include "methods/factors/spectrum.hpp"
#include "methods/factors/tail.hpp"
#include "support/fixtures.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth::methods::factors {
namespace {

TEST(LatentSpectrum, HoldsTheEnergyOfTheSixteenLargestCircles) {
  // Circles of identical users: each is one singular value, whose square is its size.
  std::vector<std::vector<int32_t>> rows;
  for (int32_t circle = 0; circle < 40; ++circle) {
    rows.insert(rows.end(), circle < 16 ? 10 : 1, {2 * circle, 2 * circle + 1});
  }
  SingleRank alone;
  EXPECT_NEAR(leading_energy(alone, test::make_rows(80, rows), 1), 160.0 / 184, 1e-4);
  EXPECT_NEAR(leading_energy(alone, test::make_rows(3, {{0, 1}, {0, 1}, {2}}), 1), 1, 1e-4);
}

TEST(LatentSharedPairs, CountsPairsOfItemsThatTwoUsersHave) {
  // Every degree is the mean, so every user weighs a half. The overlaps are 3, 2, 2, 1, 1 and 0.
  const auto rows = test::make_rows(6, {{0, 1, 2}, {0, 1, 2}, {0, 1, 3}, {2, 4, 5}});
  test::on_ranks(3, [&](Collective& ranks) {
    const model::SharedSample sample(ranks, test::share_of(ranks, rows).rows);
    EXPECT_DOUBLE_EQ(shared_pairs(sample, 1), (3 + 1 + 1) / 4.0);
    EXPECT_DOUBLE_EQ(shared_pairs(sample, 2), (1 + 1) / 4.0);
  });
}

TEST(LatentSelection, TakesTheHighestKeysWhateverTheGuessAndTheTies) {
  test::on_every_vector_path([] {
    RandomStream random(1, Purpose("keys"), 0);
    LookupTable<int32_t> items(96);
    std::iota(items.begin(), items.end(), 0);
    for (int32_t round = 0; round < 40; ++round) {
      std::array<LookupTable<Key>, scored_users> keys;
      std::array<std::vector<int32_t>, scored_users> expected;
      Selections selections{};
      for (int user = 0; user < scored_users; ++user) {
        keys[user].resize(96);
        const int64_t spread = int64_t{1} << (round + user) % 16;
        for (Key& key : keys[user])
          key = static_cast<Key>(random.below(2 * spread - 1) + 1 - spread);
        expected[user].assign(items.begin(), items.end());
        std::ranges::stable_sort(expected[user], std::greater(),
                                 [&](int32_t place) { return keys[user][place]; });
        expected[user].resize(1 + random.below(96));
        std::ranges::sort(expected[user]);
        selections.keys[user] = keys[user];
        selections.wanted[user] = static_cast<float>(expected[user].size());
        selections.thresholds[user] = static_cast<float>(random.below(1 << 17) - (1 << 16));
      }
      find_thresholds(selections);
      for (int user = 0; user < scored_users; ++user) {
        std::vector<int32_t> taken(96 + lane_block);
        taken.resize(take_above(keys[user], static_cast<Key>(selections.thresholds[user]),
                                items.data(), taken.data()));
        ASSERT_EQ(taken, expected[user]);
      }
    }
  });
}

// Forty groups of three items with counts 1, 2 and 5.
Embeddings forty_groups() {
  Embeddings embeddings;
  embeddings.biases.resize(40);
  for (int32_t item = 0; item < 120; ++item) {
    embeddings.of_item.push_back(item / 3);
    embeddings.item_counts.push_back(item % 3 == 2 ? 5 : 1 + item % 3);
  }
  return embeddings;
}

TEST(LatentTail, DrawsGroupsByScoreAndItemsByCount) {
  Tail tail(forty_groups());
  // Odd groups are twice as likely, so the weights add up to 60.
  LookupTable<Key> scores(64, padding_key);
  Tail::Weights weights;
  for (int32_t group = 0; group < 40; ++group) scores[group] = static_cast<Key>(group % 2 * octave);
  tail.weigh(scores.data(), weights);
  constexpr int32_t draws = 96'000;
  std::vector<int32_t> counts(120);
  std::vector<int32_t> row(1 + 2 * lane_block);
  RandomStream random(1, Purpose("tail"), 0);
  for (int32_t draw = 0; draw < draws; ++draw) {
    tail.draw(weights, random, std::span(row).first(1));
    ++counts[row[0]];
  }
  const Embeddings embeddings = forty_groups();
  for (int32_t item = 0; item < 120; ++item) {
    const double expected = draws * (1 + item / 3 % 2) / 60.0 * embeddings.item_counts[item] / 8;
    EXPECT_NEAR(counts[item], expected, 4 * std::sqrt(expected)) << item;
  }
}

TEST(LatentTail, GivesEveryItemToAUserWhoLikesOneGroup) {
  Tail tail(forty_groups());
  LookupTable<Key> scores(64, padding_key);
  Tail::Weights weights;
  for (int32_t group = 0; group < 40; ++group) scores[group] = group == 7 ? 60 * octave : 0;
  RandomStream random(1, Purpose("tail"), 0);
  std::vector<int32_t> every(120);
  std::iota(every.begin(), every.end(), 0);
  for (int32_t user = 0; user < 2; ++user) {
    tail.weigh(scores.data(), weights);
    std::vector<int32_t> row(120 + 2 * lane_block);
    tail.draw(weights, random, std::span(row).first(120));
    row.resize(120);
    std::ranges::sort(row);
    EXPECT_EQ(row, every);
  }
}

TEST(LatentGaussians, RecoverTheSlopeAndHideALoneUser) {
  // The first trait is 3 + 2 log(degree) and the second is +-1. User 0 is a cluster of their own.
  std::vector<std::vector<int32_t>> rows;
  std::vector<float> traits(40 * usual_factors);
  for (int32_t user = 0; user < 40; ++user) {
    rows.push_back(user % 2 == 0 ? std::vector{0} : std::vector{0, 1, 2});
    traits[user * usual_factors] = 3 + 2 * std::log(static_cast<float>(rows.back().size()));
    traits[user * usual_factors + 1] = user < 20 ? 1 : -1;
  }
  cluster::Clustering clustering{.cluster_of = std::vector<int32_t>(40, 1), .sizes = {1, 39}};
  clustering.cluster_of[0] = 0;
  SingleRank alone;
  const TraitGaussians gaussians = fit_gaussians(alone, test::make_rows(3, rows), traits,
                                                 usual_factors, usual_factors, clustering);
  for (const int32_t first : {0, usual_factors}) {
    EXPECT_NEAR(gaussians.intercepts[first], 3, 1e-4);
    EXPECT_NEAR(gaussians.slopes[first], 2, 1e-4);
    EXPECT_NEAR(gaussians.intercepts[first + 1], 0, 1e-4);
    EXPECT_EQ(gaussians.roots[first * usual_factors], 0);
    EXPECT_NEAR(gaussians.roots[(first + 1) * usual_factors + 1], 1, 1e-4);
  }
}

}  // namespace
}  // namespace ratesynth::methods::factors
