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
    LookupTable<int32_t> items(64);
    std::iota(items.begin(), items.end(), 0);
    for (int32_t round = 0; round < 300; ++round) {
      LookupTable<int32_t> keys(96);
      for (int32_t& key : keys) key = static_cast<int32_t>(random.below(int64_t{1} << round % 25));
      const auto wanted = static_cast<int32_t>(1 + random.below(96));
      std::vector<int32_t> expected(96);
      std::iota(expected.begin(), expected.end(), 0);
      std::ranges::stable_sort(expected, std::greater(),
                               [&](int32_t place) { return keys[place]; });
      expected.resize(wanted);
      std::erase_if(expected, [](int32_t place) { return place >= 64; });
      std::ranges::sort(expected);

      auto guess = static_cast<int32_t>(random.below(1 << 26) - (1 << 25));
      std::vector<int32_t> taken(96 + lane_block);
      taken.resize(take_highest(std::span(keys).first(64), std::span(keys).subspan(64), wanted,
                                guess, items.data(), taken.data()));
      ASSERT_EQ(taken, expected);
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
  LookupTable<int32_t> scores(48, padding_bias);
  for (int32_t group = 0; group < 40; ++group) scores[group] = group % 2 * octave;
  tail.weigh(scores);
  constexpr int32_t draws = 96'000;
  std::vector<int32_t> counts(120);
  std::vector<int32_t> row(1 + 2 * lane_block);
  RandomStream random(1, Purpose("tail"), 0);
  for (int32_t draw = 0; draw < draws; ++draw) {
    tail.draw(random, std::span(row).first(1));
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
  LookupTable<int32_t> scores(48, padding_bias);
  for (int32_t group = 0; group < 40; ++group) scores[group] = group == 7 ? 100 * octave : 0;
  RandomStream random(1, Purpose("tail"), 0);
  std::vector<int32_t> every(120);
  std::iota(every.begin(), every.end(), 0);
  for (int32_t user = 0; user < 2; ++user) {
    tail.weigh(scores);
    std::vector<int32_t> row(120 + 2 * lane_block);
    tail.draw(random, std::span(row).first(120));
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
