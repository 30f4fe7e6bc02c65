#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "measured.hpp"
#include "ratesynth/evaluate/distributions.hpp"
#include "ratesynth/evaluate/rating_protocol.hpp"
#include "ratesynth/evaluate/splits.hpp"
#include "ratesynth/evaluate/top_n.hpp"
#include "support/fixtures.hpp"
#include "support/rated_rows.hpp"

namespace ratesynth::evaluate {
namespace {

using test::make_rated_rows;
using test::make_rows;

TEST(ScoreList, HitsAtTheFirstAndThirdPlaces) {
  const TopNScores scores = score_list(std::vector{7, 1, 9, 2}, std::vector{5, 7, 9});
  EXPECT_DOUBLE_EQ(scores.precision, 0.2);
  EXPECT_DOUBLE_EQ(scores.recall, 2.0 / 3);
  EXPECT_NEAR(scores.ndcg, 1.5 / (1.5 + 1 / std::log2(3)), 1e-12);
  EXPECT_NEAR(scores.ndcg_reclab, 1.5 / 4.543559338088346, 1e-12);
}

TEST(ScoreList, PerfectAndUselessLists) {
  const std::vector list{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  std::vector relevant = list;
  for (int32_t item = 10; item < 20; ++item) relevant.push_back(item);
  EXPECT_EQ(score_list(list, relevant), (TopNScores{1, 0.5, 1, 1}));
  EXPECT_EQ(score_list(list, std::vector{10}), TopNScores{});
}

TEST(ScoreRecommender, AveragesOverUsersWithATestItem) {
  const Interactions training = make_rows(4, {{0}, {0, 1}, {1}});
  const auto popular = recommend::train_most_popular(training, 1);
  const TopNScores scores = score_recommender(popular, make_rows(4, {{1, 3}, {}, {2}}));
  EXPECT_DOUBLE_EQ(scores.precision, 0.05);
  EXPECT_DOUBLE_EQ(scores.recall, 0.25);
  EXPECT_EQ(score_recommender(popular, make_rows(4, {{}, {}, {}})), TopNScores{});
}

TEST(SplitInteractions, HoldsOutAFifthAndLosesNothing) {
  const Interactions rows = test::planted_rows({.users = 2000});
  const Split split = split_interactions(rows, 1);
  EXPECT_NEAR(1.0 * split.test.size() / rows.size(), 0.2, 0.01);
  for (int64_t user = 0; user < rows.users(); ++user) {
    std::vector<int32_t> merged;
    std::ranges::merge(split.training.row(user), split.test.row(user), std::back_inserter(merged));
    ASSERT_TRUE(std::ranges::equal(merged, rows.row(user)));
  }
  EXPECT_NE(split_interactions(rows, 2).test, split.test);
}

TEST(BoundedTest, KeepsEveryTrainingRowAndEachTestRowWithItsUser) {
  Split split;
  split.training.item_count = split.test.item_count = 50'000;
  for (int32_t user = 0; user < 12'000; ++user) {
    split.training.add_row(std::array{user});
    split.test.add_row(std::array{user + 1});
  }
  const Split bounded = with_bounded_test(split, 1);
  EXPECT_EQ(bounded.training.users(), 12'000);
  ASSERT_EQ(bounded.test.users(), 10'000);
  for (int64_t user = 0; user < bounded.test.users(); ++user) {
    ASSERT_EQ(bounded.test.items[user], bounded.training.items[user] + 1);
  }
  EXPECT_GT(std::ranges::max(bounded.test.items), 11'000);
  EXPECT_EQ(scored_users(12'000, 1000), 12'000);
}

TEST(FactorSweep, PeaksAtThePlantedSize) {
  const Interactions rows = test::planted_rows({.users = 400, .items = 240, .groups = 8});
  const Findings sweep = test::measured("Tuning", {rows}, {rows});
  const double smallest = *sweep.mean(R"(wrmf_sweep/{"factors":8}/precision)");
  EXPECT_NEAR(smallest / *test::precision_of("wrmf", {rows}), 1, 0.1);
  EXPECT_LT(*sweep.mean(R"(wrmf_sweep/{"factors":128}/precision)"), smallest / 2);
}

TEST(RandomUsers, AreDifferentAndEvenlySpread) {
  std::vector<int> chosen(10);
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    const auto users = random_users(10, 3, seed);
    ASSERT_EQ(std::set(users.begin(), users.end()).size(), 3);
    for (const int64_t user : users) ++chosen[user];
  }
  for (const int count : chosen) EXPECT_NEAR(count, 600, 80);
  EXPECT_THAT(random_users(3, 10, 1), testing::UnorderedElementsAre(0, 1, 2));
}

TEST(UnclusteredBaseline, KeepsActivityAndPopularityAndLosesTastes) {
  const Interactions rows = test::planted_rows({.users = 1000, .items = 400});
  const Interactions baseline = unclustered_baseline(rows, 1);
  const Findings shape = test::measured("Activity and popularity", {baseline}, {rows});
  EXPECT_NEAR(*shape.mean("interactions") / rows.size(), 0.97, 0.03);
  EXPECT_LT(*shape.mean("degree_distance"), 0.1);
  EXPECT_LT(*shape.mean("popularity_distance"), 0.1);
  EXPECT_LT(*test::precision_of("userknn", {baseline}), *test::precision_of("userknn", {rows}) / 2);
}

TEST(Distributions, DistanceGiniAndCorrelation) {
  EXPECT_DOUBLE_EQ(ks_distance({3, 1, 2, 2}, {2, 4}), 0.5);
  EXPECT_EQ(ks_distance({1, 2}, {2, 1, 1, 2}), 0);
  EXPECT_EQ(ks_distance({5}, {1, 2}), 1);
  EXPECT_DOUBLE_EQ(top_share({1, 4, 2, 1}, 0.4), 6.0 / 8);
  EXPECT_EQ(gini({4, 4, 4}), 0);
  EXPECT_DOUBLE_EQ(gini({0, 8, 0, 0}), 0.75);
  EXPECT_DOUBLE_EQ(*correlation(std::vector{1.0, 2.0, 3.0}, std::vector{1.0, 3.0, 2.0}), 0.5);
  EXPECT_EQ(correlation(std::vector{0.1, 0.1, 0.1}, std::vector{1.0, 3.0, 2.0}), std::nullopt);
}

TEST(Distributions, ShapeOfASmallDataset) {
  const Interactions real = make_rows(4, {{0, 1}, {1, 2, 3}});
  const Findings shape =
      test::measured("Activity and popularity", {make_rows(5, {{1}, {1, 4}, {0, 1}, {0}})}, {real});
  EXPECT_EQ(*shape.mean("items"), 3);
  EXPECT_EQ(*shape.mean("coverage"), 0.5);
  EXPECT_EQ(*shape.mean("degree_distance"), 0.5);
  EXPECT_DOUBLE_EQ(*shape.mean("popularity_distance"), 0.75 - 1.0 / 3);
  EXPECT_DOUBLE_EQ(*shape.mean("gini"), 2.0 / 9);
  EXPECT_EQ(*shape.mean("leading_items/1"), 0.75);
}

TEST(RatingBins, FollowTheScale) {
  const RatingBins half_stars = rating_bins(std::vector{0.5F, 1.0F, 5.0F, 1.0F});
  EXPECT_THAT(half_stars.centres, testing::ElementsAre(0.5, 1, 5));
  EXPECT_FALSE(half_stars.wants_rounding);

  std::vector<float> jester;
  for (int step = -40; step <= 40; ++step) jester.push_back(static_cast<float>(step) / 4);
  const RatingBins bins = rating_bins(jester);
  EXPECT_TRUE(bins.wants_rounding);
  const Values shares = histogram({-10, 0.25, 10, 10}, bins.centres);
  EXPECT_EQ((Values{shares[0], shares[10], shares[19]}), (Values{0.25, 0.25, 0.5}));
  for (float& rating : jester) rating /= 10;
  EXPECT_FALSE(rating_bins(jester).wants_rounding);
}

TEST(RatingShape, ComparesHistogramsAndTheMeansOfWellRatedItems) {
  std::vector<std::map<int32_t, float>> users(50, {{0, 1}, {1, 2}, {2, 3}});
  users[0][3] = 3;
  users[1][3] = 3;
  const Interactions real = make_rated_rows(4, users);
  const Findings shape =
      test::measured("Ratings", {make_rated_rows(4, {{{0, 1}, {1, 3}, {2, 2}, {3, 1}}})}, {real});
  EXPECT_NEAR(*shape.mean("ratings/total_variation"), 0.5 - 50.0 / 152, 1e-12);
  EXPECT_DOUBLE_EQ(*shape.mean("ratings/item_mean_correlation"), 0.5);
}

TEST(ScorePredictor, AveragesEachUsersErrorsFirst) {
  const recommend::KnownRatings known{make_rated_rows(3, {{{0, 1}}}),
                                      make_rated_rows(3, {{{0, 3}}, {{0, 2}}})};
  const RatingErrors errors =
      score_predictor(train_user_mean(known), make_rated_rows(3, {{{1, 4}, {2, 10}}, {{1, 1}}}));
  EXPECT_DOUBLE_EQ(errors.mae, (4.0 + 1) / 2);
  EXPECT_DOUBLE_EQ(errors.rmse, (5.0 + 1) / 2);
}

TEST(DrawTrial, Splits300UsersAndCountsOnlyThoseWithMoreThanAreGiven) {
  const Interactions rows =
      test::planted_rows({.users = 500, .mean_degree = 20, .with_ratings = true});
  const RatingTrial trial = draw_trial(rows, 15, 1);
  EXPECT_EQ(trial.known.training.users(), 200);
  EXPECT_THAT(trial.hidden.users(), testing::AllOf(testing::Gt(20), testing::Lt(80)));
  for (int64_t user = 0; user < trial.hidden.users(); ++user) {
    EXPECT_EQ(trial.known.given.degree(user), 15);
    EXPECT_GT(trial.hidden.degree(user), 0);
    const auto hidden = trial.hidden.row(user);
    EXPECT_EQ(std::ranges::find_first_of(hidden, trial.known.given.row(user)), hidden.end());
  }
  EXPECT_EQ(draw_trial(rows, 0, 1).hidden.users(), 100);
}

TEST(RatingProtocol, SkipsGivensThatNobodyExceedsAndRoundsOnRequest) {
  std::vector<std::map<int32_t, float>> users(9);
  for (auto& ratings : users) {
    for (int32_t item = 0; item < 15; ++item) ratings[item] = item % 2 == 0 ? 2.75 : 3.25;
  }
  const Interactions rows = make_rated_rows(15, users);
  EXPECT_GT(run_rating_protocol(rows, {.samples = 2})[0][0].mae, 0.2);
  EXPECT_TRUE(run_rating_protocol(rows, {.samples = 2})[1].empty());
  EXPECT_EQ(run_rating_protocol(rows, {.round_to_whole = true, .samples = 2})[0][0].mae, 0);
}

TEST(RatingProtocol, TheBestFixedAlphaIsNoWorseThanAHalf) {
  const Interactions rows =
      test::planted_rows({.users = 90, .mean_degree = 30, .with_ratings = true});
  constexpr size_t half = 3;
  constexpr size_t best = 4;
  int better = 0;
  for (const auto& errors : run_rating_protocol(rows, {.samples = 1})) {
    EXPECT_LE(errors[best].mae, errors[half].mae);
    better += errors[best].mae < errors[half].mae ? 1 : 0;
  }
  EXPECT_GT(better, 0);
}

}  // namespace
}  // namespace ratesynth::evaluate
