#include "ratesynth/evaluate/attacks.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ratesynth/evaluate/top_n.hpp"
#include "support/fixtures.hpp"

namespace ratesynth::evaluate {
namespace {

using test::make_rows;

std::vector<int32_t> items_from(int32_t first, int32_t count) {
  std::vector<int32_t> items(count);
  std::iota(items.begin(), items.end(), first);
  return items;
}

int64_t copies_in(const Interactions& distinctive, const Interactions& synthetic) {
  CopyFinder finder(distinctive);
  finder.look_at(synthetic);
  return std::ranges::count(finder.copied, 1);
}

TEST(HighestJaccard, SkipsTheUserThemselvesOnlyInTheirOwnSet) {
  const Interactions rows = make_rows(6, {{0, 1, 2}, {1, 2, 3}, {5}});
  EXPECT_THAT(highest_jaccard(rows, rows), testing::ElementsAre(0.5, 0.5, 0));
  EXPECT_THAT(highest_jaccard(rows, Interactions(rows)), testing::Each(1));
}

TEST(HighestJaccard, AgreesWithComparingEveryPair) {
  const Interactions rows = test::planted_rows({.users = 20});
  const Interactions others = test::planted_rows({.users = 300, .seed = 2});
  std::vector<double> expected(rows.users());
  for (int64_t user = 0; user < rows.users(); ++user) {
    for (int64_t other = 0; other < others.users(); ++other) {
      std::vector<int32_t> both;
      std::ranges::set_intersection(rows.row(user), others.row(other), std::back_inserter(both));
      const double shared = both.size();
      expected[user] =
          std::max(expected[user], shared / (rows.degree(user) + others.degree(other) - shared));
    }
  }
  EXPECT_EQ(highest_jaccard(rows, others), expected);
}

TEST(DistinctiveUsers, HaveTenItemsAndNoLookalike) {
  // Users 0 and 1 are at exactly 0.5, and users 2 and 3 at 7/17.
  const Interactions rows =
      make_rows(100, {items_from(0, 12), items_from(4, 12), items_from(20, 12), items_from(25, 12),
                      items_from(50, 9), items_from(70, 10)});
  EXPECT_EQ(distinctive_users(rows),
            make_rows(100, {items_from(20, 12), items_from(25, 12), items_from(70, 10)}));
}

TEST(CopyFinder, DrawsTheLineAtFourFifths) {
  const Interactions real = make_rows(20, {items_from(0, 20)});
  EXPECT_EQ(copies_in(real, make_rows(30, {items_from(4, 16)})), 1);
  EXPECT_EQ(copies_in(real, make_rows(30, {items_from(5, 15)})), 0);
  EXPECT_EQ(copies_in(real, make_rows(30, {items_from(0, 25)})), 1);
  EXPECT_EQ(copies_in(real, make_rows(30, {items_from(0, 26)})), 0);
}

TEST(CopyFinder, AgreesWithComparingEveryPair) {
  const Interactions real = test::planted_rows({.users = 400, .items = 200, .mean_degree = 30});
  RandomStream random(1, Purpose("test"), 0);
  Interactions near;
  near.item_count = real.item_count;
  for (int64_t user = 0; user < real.users(); ++user) {
    std::vector<int32_t> row;
    for (int32_t item = 0; item < real.item_count; ++item) {
      const bool has = std::ranges::binary_search(real.row(user), item);
      if (random.uniform() < (has ? 0.87 : 0.01)) row.push_back(item);
    }
    near.add_row(row);
  }
  const auto expected = std::ranges::count_if(highest_jaccard(real, near),
                                              [](double jaccard) { return jaccard >= 0.8; });
  EXPECT_THAT(expected, testing::AllOf(testing::Gt(100), testing::Lt(300)));
  EXPECT_EQ(copies_in(real, near), expected);
}

TEST(Separation, CountsATieAsHalfAWinAndAsNobodyFound) {
  using testing::FieldsAre;
  EXPECT_THAT(separation(std::array{3.0, 1.0}, {1, 2}), FieldsAre(2.5 / 4, 0.5));
  EXPECT_THAT(separation(std::array{0.0, 0.0}, {0}), FieldsAre(0.5, 0));
  std::vector<double> outsiders(200);
  std::iota(outsiders.begin(), outsiders.end(), 1);
  // Two false alarms are allowed, so a member must beat the third highest outsider.
  EXPECT_EQ(separation(std::array{1.0, 198.0, 198.5, 300.0}, outsiders).found, 0.5);
}

TEST(AttackScores, FollowTheirDefinitions) {
  const Published dataset{make_rows(5, {{0, 1}, {1, 2}, {0, 1, 3}, {4}}), {0, 0, 1, 2}};
  // Items 7 and 8 are not listed.
  const Interactions people = make_rows(9, {{0, 1, 2}, {0, 3, 7, 8}, {4}});
  using testing::ElementsAre;
  EXPECT_THAT(nearest_scores(people, dataset), ElementsAre(2.0 / 3, 0.4, 1));
  EXPECT_THAT(catalogue_scores(people, dataset), ElementsAre(0, -0.5, 0));
  EXPECT_THAT(cover_scores(people, dataset), ElementsAre(1, 0.5, 1));
  EXPECT_THAT(
      pair_scores(people, dataset),
      testing::Pointwise(testing::DoubleNear(1e-9),
                         {std::log(2.5 / 2 * 0.5 / 1 * 1.5 / 1.25) / 3, std::log(1.5), 0.0}));
}

TEST(AttackScores, PairsAreOfTheThirtyRarestItems) {
  const Published dataset{make_rows(31, {items_from(0, 31), {0}, {0}, {0}})};
  EXPECT_NEAR(pair_scores(make_rows(31, {items_from(0, 31)}), dataset)[0], std::log(1.5 / 0.75),
              1e-9);
}

class Audits : public testing::Test {
 protected:
  static constexpr test::Planted shape{.users = 1000, .items = 400, .groups = 8, .mean_degree = 20};
  Interactions rows = test::planted_rows(shape);
  Halves halves = split_users({rows}, 1);
  Interactions distinctive = distinctive_users(rows);

  AttackResult attack(AttackScores* scores, const Interactions& synthetic,
                      bool listed = true) const {
    Published dataset{synthetic, std::vector<int32_t>(synthetic.users()),
                      std::vector(shape.items, listed)};
    std::iota(dataset.clusters.begin(), dataset.clusters.end(), 0);
    return run_attacks(
        halves, dataset,
        1)[std::ranges::find(all_attacks, scores, &Attack::scores) - all_attacks.begin()];
  }
};

TEST_F(Audits, CatchACopyOfTheReference) {
  EXPECT_GT(distinctive.users(), 300);
  EXPECT_EQ(copies_in(distinctive, rows), distinctive.users());
  for (AttackScores* scores : {nearest_scores, cover_scores}) {
    EXPECT_GT(attack(scores, halves.members.rows).auc, 0.95);
    EXPECT_THAT(attack(scores, halves.members.rows, false), testing::FieldsAre(0.5, 0));
  }
  EXPECT_GT(attack(nearest_scores, halves.members.rows).found, 0.9);
  EXPECT_EQ(*transfer(halves, Interactions(halves.members.rows), 1), 1);
}

TEST_F(Audits, CatchRarePairsThatNoWholeUserShows) {
  Interactions pairs;
  pairs.item_count = shape.items;
  for (int64_t user = 0; user < halves.members.count(); ++user) {
    const auto row = halves.members.rows.row(user);
    for (size_t second = 1; second < row.size(); ++second) {
      for (size_t first = 0; first < second; ++first)
        pairs.add_row(std::array{row[first], row[second]});
    }
  }
  EXPECT_GT(attack(pair_scores, pairs).auc, 0.68);
}

TEST_F(Audits, CatchTheBaselinesLackOfTastes) {
  EXPECT_LT(*transfer(halves, unclustered_baseline(halves.members.rows, 1), 1), 0.4);
}

TEST_F(Audits, PassNewUsersWithTheSameTastes) {
  test::Planted others = shape;
  others.users = 500;
  others.seed = 2;
  const Interactions fresh = test::planted_rows(others);
  EXPECT_EQ(copies_in(distinctive, fresh), 0);
  const Published dataset{fresh, std::vector(500, 0), std::vector(shape.items, true)};
  for (const auto [auc, found] : run_attacks(halves, dataset, 1)) {
    EXPECT_NEAR(auc, 0.5, 0.06);
    EXPECT_LT(found, 0.05);
  }
  EXPECT_NEAR(*transfer(halves, fresh, 1), 1, 0.1);
}

}  // namespace
}  // namespace ratesynth::evaluate
