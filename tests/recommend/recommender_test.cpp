#include "ratesynth/recommend/recommender.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include <cmath>
#include "ratesynth/recommend/item_counts.hpp"
#include "ratesynth/recommend/overlaps.hpp"
#include "recommend/scoring.hpp"
#include "support/fixtures.hpp"

namespace ratesynth::recommend {
namespace {

using test::make_rows;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class EveryRecommender : public testing::TestWithParam<Algorithm> {};

INSTANTIATE_TEST_SUITE_P(Contract, EveryRecommender, testing::ValuesIn(all_algorithms),
                         [](const auto& tested) { return std::string(tested.param.key); });

TEST_P(EveryRecommender, OffersDifferentItemsThatTheUserLacks) {
  const Interactions rows = test::planted_rows({});
  const auto recommender = GetParam().train(rows, 1);
  for (int64_t user = 0; user < rows.users(); ++user) {
    const auto list = recommender(user, 10);
    EXPECT_EQ(std::set(list.begin(), list.end()).size(), 10);
    for (const int32_t item : list) EXPECT_FALSE(has_item(rows, user, item));
  }
}

TEST_P(EveryRecommender, GivesAShortListAsThePrefixOfALongOne) {
  const Interactions rows = test::planted_rows({});
  const auto recommender = GetParam().train(rows, 1);
  auto longer = recommender(7, 40);
  longer.resize(3);
  EXPECT_EQ(recommender(7, 3), longer);
  EXPECT_THAT(recommender(7, 0), IsEmpty());
}

TEST_P(EveryRecommender, DependsOnTheSeedAndNotOnEarlierCallsOrRatings) {
  const Interactions rows = test::planted_rows({});
  const Interactions rated = test::planted_rows({.with_ratings = true});
  const auto used = GetParam().train(rated, 1);
  used(3, 10);
  EXPECT_EQ(used(5, 10), GetParam().train(rows, 1)(5, 10));
}

TEST_P(EveryRecommender, OffersOnlyKnownItemsEvenToUsersWithNoneOrAll) {
  const Interactions rows = make_rows(6, {{}, {0, 2, 5}, {2}});
  const auto recommender = GetParam().train(rows, 1);
  EXPECT_THAT(recommender(0, 10), UnorderedElementsAre(0, 2, 5));
  EXPECT_THAT(recommender(1, 10), IsEmpty());
  EXPECT_THAT(recommender(2, 10), UnorderedElementsAre(0, 5));
}

TEST_P(EveryRecommender, SurvivesHavingNothingToLearn) {
  for (const Interactions& rows : {make_rows(3, {{}, {}}), make_rows(1, {{0}, {0}})}) {
    EXPECT_THAT(GetParam().train(rows, 1)(0, 10), IsEmpty());
  }
}

TEST_P(EveryRecommender, FindsPlantedTastesIfItIsPersonal) {
  const Interactions rows = test::planted_rows({.users = 400});
  const auto recommender = GetParam().train(rows, 1);
  double to_taste = 0;
  for (int64_t user = 0; user < rows.users(); ++user) {
    for (const int32_t item : recommender(user, 5)) to_taste += item % 4 == user % 4;
  }
  if (GetParam().key == "random" || GetParam().key == "popular") {
    EXPECT_LT(to_taste / 2000, 0.3);
  } else {
    EXPECT_GT(to_taste / 2000, 0.7);
  }
}

TEST(MostPopular, RanksByCountThenIndex) {
  const Interactions rows = make_rows(5, {{0}, {1, 3, 4}, {2, 3, 4}, {4}});
  EXPECT_THAT(train_most_popular(rows, 1)(0, 4), ElementsAre(4, 3, 1, 2));
}

TEST(UserKnn, SumsTheCosinesOfTheNeighboursWhoHaveAnItem) {
  // Cosines to user 0: 2/sqrt(6) = 0.82, 1/2, and 1/sqrt(6) = 0.41. Item 3 sums the last two.
  const Interactions rows = make_rows(6, {{0, 1}, {0, 1, 2}, {0, 3}, {1, 3, 4}, {5}});
  EXPECT_THAT(train_user_knn(rows, 1)(0, 4), ElementsAre(3, 2, 4, 5));
}

TEST(UserKnn, HearsOnlyTheNearest80) {
  std::vector<std::vector<int32_t>> users(1, {0, 1});
  users.insert(users.end(), 79, {0, 1, 2});
  users.push_back({0, 1, 4});
  users.insert(users.end(), 500, {0, 3});
  const Interactions rows = make_rows(5, users);
  EXPECT_THAT(train_user_knn(rows, 1)(0, 3), ElementsAre(2, 4, 3));
}

TEST(UserKnn, TakesNeighboursFromOtherUsers) {
  const Interactions rows = make_rows(4, {{0}, {0, 1}});
  const Interactions others = make_rows(4, {{0, 3}, {2}});
  EXPECT_THAT(train_user_knn_on(rows, others)(0, 4), ElementsAre(3, 2));
}

TEST(ItemKnn, RanksAsItsDefinitionDoes) {
  const Interactions rows = test::planted_rows({.users = 50, .items = 40, .mean_degree = 6});
  const std::vector<int32_t> counts = popularity_of(rows);
  const auto score = [&](int64_t user, int32_t item) {
    double sum = 0;
    for (const int32_t own : rows.row(user)) {
      for (int64_t other = 0; other < rows.users(); ++other) {
        if (has_item(rows, other, own) && has_item(rows, other, item)) {
          sum += 1 / (rows.degree(other) * std::sqrt(counts[own] * counts[item]));
        }
      }
    }
    return sum;
  };
  const auto recommender = train_item_knn(rows, 1);
  for (const int64_t user : {0, 15, 16, 49, 3}) {
    const auto list = recommender(user, 40);
    ASSERT_GT(list.size(), 10);
    for (size_t place = 1; place < list.size(); ++place) {
      EXPECT_GE(score(user, list[place - 1]), score(user, list[place]) - 1e-6);
    }
  }
}

TEST(SizedWrmf, GetsAsFarWithOneStepInASweepAsWithSeveral) {
  const Interactions rows = test::planted_rows({.users = 600, .items = 200, .groups = 10});
  const auto exact = train_wrmf(rows, 1);
  const auto sized = train_sized_wrmf(rows, 10, 1);
  double shared = 0;
  for (int64_t user = 0; user < rows.users(); ++user) {
    const auto list = exact(user, 5);
    for (const int32_t item : sized(user, 5)) shared += std::ranges::count(list, item);
  }
  EXPECT_GT(shared / (5 * rows.users()), 0.95);
}

TEST(SizedWrmf, TakesMoreFactorsThanThereAreItems) {
  const Interactions rows = make_rows(3, {{0, 1}, {0}, {}, {2}});
  EXPECT_THAT(train_sized_wrmf(rows, 128, 1)(1, 5), UnorderedElementsAre(1, 2));
}

TEST(NextItem, WeighsStepsAndKeepsToEachUsersHistory) {
  const Events events{{0, 5, 7}, {0, 1, 2, 3, 4, 5, 3}};
  const NextItem recommender = train_next_item(events, false);
  EXPECT_THAT(recommender(std::array{0}, 9), ElementsAre(1, 2, 3));
  EXPECT_THAT(recommender(std::array{4}, 9), IsEmpty());
  // Item 3 has 1 from item 5 and 1/3 x 1/2 from item 0, and item 99 is unknown.
  EXPECT_THAT(recommender(std::array{2, 99, 0, 5}, 9), ElementsAre(3, 1));
  EXPECT_THAT(train_next_item(events, true)(std::array{2, 99, 0, 5}, 9), ElementsAre(3, 1, 2));
  EXPECT_THAT(recommender(std::array{0}, 2), ElementsAre(1, 2));
}

TEST(BestScores, AgreesWithAStableSort) {
  RandomStream random(1, Purpose("test"), 0);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<float> scores(random.below(300));
    for (float& score : scores) score = static_cast<float>(random.below(20));
    std::vector<int32_t> expected;
    for (int32_t index = 0; index < std::ssize(scores); ++index) {
      if (scores[index] > 2) expected.push_back(index);
    }
    std::ranges::stable_sort(expected, [&](int32_t a, int32_t b) { return scores[a] > scores[b]; });
    const auto count = static_cast<int32_t>(random.below(40));
    expected.resize(std::min<size_t>(expected.size(), count));
    EXPECT_EQ(best_scores(scores, count, 2), expected);
  }
}

TEST(Overlaps, CountsRareAndPopularItemsPastAByte) {
  const Interactions rows = test::planted_rows({.users = 60, .items = 4000, .mean_degree = 500});
  Overlaps overlaps(rows);
  for (int64_t user = 0; user < 6; ++user) {
    const auto counts = overlaps.with(rows.row(user));
    for (int64_t other = 0; other < rows.users(); ++other) {
      EXPECT_EQ(counts[other], std::ranges::count_if(rows.row(user), [&](int32_t item) {
                  return has_item(rows, other, item);
                }));
    }
  }
}

}  // namespace
}  // namespace ratesynth::recommend
