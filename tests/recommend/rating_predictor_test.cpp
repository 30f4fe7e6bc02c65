#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "ratesynth/recommend/local_global.hpp"
#include "support/rated_rows.hpp"

namespace ratesynth::recommend {
namespace {

using test::make_rated_rows;
using testing::DoubleNear;
using testing::Pointwise;

auto all_near(const std::vector<double>& expected) {
  return Pointwise(DoubleNear(1e-12), expected);
}

TEST(Surprisal, FollowsTheLaplaceLawOfTheItem) {
  // Item 0 has mean 3 and deviation 2. Item 1 has deviation 0 and item 2 has 0.25: both count as
  // 0.5.
  const LocalSimilarity local(
      make_rated_rows(3, {{{0, 1}, {1, 4}, {2, 3}}, {{0, 5}, {1, 4}, {2, 3.5}}}));
  EXPECT_NEAR(local.surprisal(0, 4), std::log(4) + 0.5, 1e-12);
  EXPECT_NEAR(local.surprisal(0, 1), -(std::log(4) + 1), 1e-12);
  EXPECT_EQ(local.surprisal(0, 3), 0);
  EXPECT_EQ(local.surprisal(1, 4), 0);
  EXPECT_NEAR(local.surprisal(1, 5), 2, 1e-12);
  EXPECT_NEAR(local.surprisal(2, 3.5), 0.5, 1e-12);
}

TEST(LocalSimilarity, IsAWeightedCosineOverItemsThatBothRated) {
  // Items 0 and 1 have mean 3.5 and deviation 0.5, so surprisal is twice the distance from 3.5.
  const LocalSimilarity local(
      make_rated_rows(4, {{{0, 4}, {1, 4}}, {{0, 3}, {1, 3}, {2, 1}}, {{2, 5}}}));
  const double cosine = (3.0 - 1.0) / std::sqrt((9.0 + 1.0) * 2.0);
  EXPECT_THAT(local.to(std::vector{0, 1, 3}, std::vector{5.0F, 3.0F, 2.0F}),
              all_near({cosine * 2 / 30, -cosine * 2 / 30, 0}));
}

TEST(LocalSimilarity, HasFullWeightFrom30Items) {
  std::vector<std::map<int32_t, float>> users(2);
  for (int32_t item = 0; item < 40; ++item) {
    users[0][item] = 5;
    users[1][item] = 1;
  }
  const Interactions rows = make_rated_rows(40, users);
  EXPECT_THAT(LocalSimilarity(rows).to(rows.row(0), rows.row_values(0)), all_near({1, -1}));
}

TEST(GlobalSimilarity, AgreesWithFloydWarshall) {
  RandomStream random(1, Purpose("test"), 0);
  for (int trial = 0; trial < 100; ++trial) {
    // The last user is the active one. Few levels make ties, and most links are not positive.
    const size_t active = 1 + random.below(12);
    std::vector widest(active + 1, std::vector<double>(active + 1));
    for (size_t a = 0; a <= active; ++a) {
      for (size_t b = 0; b < a; ++b) {
        widest[a][b] = widest[b][a] = static_cast<double>(random.below(12) - 7) / 8;
      }
    }
    const std::vector<double> found = global_similarity({widest.begin(), widest.end() - 1})(
        {widest[active].begin(), widest[active].end() - 1});
    for (size_t via = 0; via <= active; ++via) {
      for (auto& from : widest) {
        for (size_t to = 0; to <= active; ++to) {
          from[to] = std::max({0.0, from[to], std::min(from[via], widest[via][to])});
        }
      }
    }
    widest[active].pop_back();
    EXPECT_EQ(found, widest[active]);
  }
}

/// Items 0 and 1 have mean 3.5 and deviation 0.5 or less; item 2 is asked about. The active user
/// agrees with training users 0 and 4 on item 0, and through user 0 with user 1 on item 1. Users
/// 2 and 5 disagree, and user 3 is linked to nobody: their one rating is at the item's mean.
class SmallNeighbourhood : public testing::Test {
 protected:
  KnownRatings known{make_rated_rows(5, {{{0, 4}, {1, 4}, {2, 3}},
                                         {{1, 4}, {2, 3}, {3, 5}, {4, 5}},
                                         {{0, 3}, {1, 3}},
                                         {{2, 3}},
                                         {{0, 4}},
                                         {{0, 3}, {1, 3}}}),
                     make_rated_rows(5, {{{0, 5}}})};
  Neighbourhoods neighbourhoods{known, 0};

  // Users 0 and 1 rate item 2 below their means by 2/3 and 5/4. User 0 is at 1/30 from the active
  // user, and user 1 is nearer than that to user 0, so both have a global similarity of 1/30.
  static constexpr double local = 5 - 2.0 / 3;
  static constexpr double global = 5 - (2.0 / 3 + 5.0 / 4) / 2;
  static double blended(double alpha) { return (1 - alpha) * local + alpha * global; }
  double predicted(Sparsity measure) { return with_sparsity(neighbourhoods, measure)(0, 2); }
};

TEST_F(SmallNeighbourhood, FixedAlphaBlendsLocalAndGlobal) {
  for (const double alpha : {0.0, 0.5, 1.0}) {
    EXPECT_NEAR(with_fixed_alpha(neighbourhoods, alpha)(0, 2), blended(alpha), 1e-12);
  }
}

TEST_F(SmallNeighbourhood, EachSparsityMeasureSetsItsAlpha) {
  EXPECT_NEAR(predicted(Sparsity::os), blended(1 - 14.0 / (7 * 5)), 1e-12);
  EXPECT_NEAR(predicted(Sparsity::uss), blended(1 - 1.0 / 4), 1e-12);
  EXPECT_NEAR(predicted(Sparsity::lgr), blended(1 - 1.0 / 2), 1e-12);
  EXPECT_NEAR(predicted(Sparsity::uis1), blended(1 - 1.0 / 3), 1e-12);
  EXPECT_NEAR(predicted(Sparsity::uis2), blended(1 - 1.0 / 2), 1e-12);
  // Nobody local rated item 3, but its one rater is a global neighbour.
  EXPECT_THAT(neighbourhoods.evidence(0, 3).sparsity, all_near({0.6, 0.75, 1, 1, 1}));
  // Both local neighbours rated item 0, and so did the two who disagree.
  EXPECT_THAT(neighbourhoods.evidence(0, 0).sparsity, all_near({0.6, 0.75, 0, 0.5, 0}));
  // One of them rated item 1, as did one more global neighbour.
  EXPECT_THAT(neighbourhoods.evidence(0, 1).sparsity, all_near({0.6, 0.75, 0.5, 0.75, 0.5}));
}

TEST_F(SmallNeighbourhood, UnifiedSparsityWeighsEquallyWithNothingToLearnFrom) {
  EXPECT_NEAR(with_unified_sparsity(neighbourhoods, 1)(0, 2),
              blended((0.6 + 0.75 + 0.5 + 2.0 / 3 + 0.5) / 5), 1e-12);
}

TEST_F(SmallNeighbourhood, AThresholdAboveEveryLinkLeavesTheUsersMean) {
  const Evidence evidence = Neighbourhoods(known, 0.04).evidence(0, 2);
  EXPECT_EQ(evidence.local, 5);
  EXPECT_EQ(evidence.global, 5);
  EXPECT_THAT(evidence.sparsity, all_near({0.6, 0.75, 1, 1, 1}));
}

TEST_F(SmallNeighbourhood, LeaveOneOutHidesTheRatingItAsksAbout) {
  known.given = make_rated_rows(5, {{{0, 5}, {2, 3}}});
  const std::vector<Judged> examples = Neighbourhoods(known, 0).leave_one_out(0);
  ASSERT_EQ(examples.size(), 2);
  EXPECT_EQ(examples[0].evidence.local, 3);
  EXPECT_EQ(examples[1].rating, 3);
  EXPECT_NEAR(examples[1].evidence.local, local, 1e-12);
  EXPECT_NEAR(examples[1].evidence.global, global, 1e-12);
}

TEST(Neighbourhoods, HearOnlyTheNearest30AndTellTheSparsityMeasuresApart) {
  // 30 users share two items with the active user and rate item 2 at their mean; 10 share one and
  // rate it lower; 10 do not rate it; 50 disagree.
  std::vector<std::map<int32_t, float>> users(30, {{0, 4}, {1, 4}, {2, 4}});
  users.insert(users.end(), 10, {{0, 4}, {2, 1}});
  users.insert(users.end(), 10, {{0, 4}});
  users.insert(users.end(), 50, {{0, 2}, {1, 2}});
  const KnownRatings known{make_rated_rows(3, users), make_rated_rows(3, {{{0, 4}, {1, 4}}})};
  const Evidence evidence = Neighbourhoods(known, 0).evidence(0, 2);
  EXPECT_EQ(evidence.local, 4);
  EXPECT_EQ(evidence.global, 4);
  EXPECT_THAT(evidence.sparsity, all_near({1 - 222.0 / 303, 1.0 / 3, 0, 0, 1 - 40.0 / 50}));
}

TEST(GeneticAlgorithm, FindsPlantedWeights) {
  for (const BySparsity& planted : {BySparsity{0.5, 0.1, 0, 0.3, 0.1}, BySparsity{0, 0, 1, 0, 0},
                                    BySparsity{0, 0.4, 0, 0, 0.6}}) {
    RandomStream random(1, Purpose("test"), 0);
    std::vector<Judged> examples(60);
    for (auto& [evidence, rating] : examples) {
      evidence = {1 + random.uniform(), 4 + random.uniform(), {}};
      for (double& sparsity : evidence.sparsity) sparsity = random.uniform();
      rating = evidence.blend(evidence.unified(planted));
    }
    const BySparsity found = evolve_weights(examples, random);
    EXPECT_THAT(found, Pointwise(DoubleNear(0.08), planted));
    EXPECT_NEAR(std::reduce(found.begin(), found.end()), 1, 1e-12);
  }
}

TEST(MeanPredictors, AverageTheKnownRatings) {
  const KnownRatings known{make_rated_rows(3, {{{0, 1}, {1, 2}}}),
                           make_rated_rows(3, {{{0, 4}, {1, 5}}})};
  EXPECT_EQ(train_user_mean(known)(0, 2), 4.5);
  EXPECT_EQ(train_item_mean(known)(0, 0), 2.5);
  EXPECT_EQ(train_item_mean(known)(0, 2), 3);
}

TEST(BiasedMf, LearnsTastesThatMeansCannotSeeOnAnyScale) {
  for (const float unit : {1.0F, 1e5F}) {
    std::vector<std::map<int32_t, float>> users(100);
    for (int32_t user = 0; user < 100; ++user) {
      for (int32_t item = 0; item < 40; ++item)
        users[user][item] = unit * (user % 2 == item % 2 ? 5.0F : 1.0F);
    }
    KnownRatings known{make_rated_rows(40, users), {}};
    users.resize(1);
    users[0].erase(users[0].find(20), users[0].end());
    known.given = make_rated_rows(40, users);
    const auto predictor = train_biased_mf(known, 1);
    EXPECT_NEAR(predictor(0, 30) / unit, 5, 0.5);
    EXPECT_NEAR(predictor(0, 31) / unit, 1, 0.5);
  }
}

TEST(EveryPredictor, StaysWithinTheKnownRatings) {
  // All equal; and one outlier, with an item that nobody rated.
  for (const float outlier : {2.0F, 3e6F}) {
    const KnownRatings known{make_rated_rows(4, {{{0, 2}, {1, 2}}, {{1, 2}, {2, outlier}}}),
                             make_rated_rows(4, {{{0, 2}, {1, 2}}})};
    Neighbourhoods neighbourhoods(known, 0);
    for (const auto& predictor :
         {train_user_mean(known), train_item_mean(known), train_biased_mf(known, 1),
          with_fixed_alpha(neighbourhoods, 0.3), with_sparsity(neighbourhoods, Sparsity::lgr),
          with_unified_sparsity(neighbourhoods, 1)}) {
      for (int32_t item = 0; item < 4; ++item) {
        EXPECT_THAT(predictor(0, item), testing::AllOf(testing::Ge(2), testing::Le(outlier)));
      }
    }
  }
}

}  // namespace
}  // namespace ratesynth::recommend
