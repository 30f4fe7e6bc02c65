#include "ratesynth/evaluate/audits.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "ratesynth/evaluate/rare_pairs.hpp"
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
  return finder.copied_count();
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

TEST(AreaUnderCurve, CountsATieAsHalf) {
  EXPECT_EQ(area_under_curve({3, 1}, {1, 2}), 2.5 / 4);
  EXPECT_EQ(area_under_curve({0, 0}, {0}), 0.5);
  EXPECT_EQ(area_under_curve({1}, {}), std::nullopt);
}

class Audits : public testing::Test {
 protected:
  static constexpr test::Planted shape{.users = 1000, .items = 400, .groups = 8, .mean_degree = 20};
  Interactions rows = test::planted_rows(shape);
  Halves halves = split_users({rows}, 1);
  Interactions distinctive = distinctive_users(rows);
};

TEST_F(Audits, CatchACopyOfTheReference) {
  EXPECT_GT(distinctive.users(), 300);
  EXPECT_EQ(copies_in(distinctive, rows), distinctive.users());
  EXPECT_GT(*membership_auc(halves, Interactions(halves.members.rows)), 0.99);
  EXPECT_EQ(*transfer(halves, Interactions(halves.members.rows), 1), 1);
}

TEST_F(Audits, CatchRarePairsThatNoWholeUserShows) {
  const auto auc_on = [&](const Interactions& synthetic) {
    RarePairAttack attack(halves);
    attack.look_at(synthetic);
    return attack.auc();
  };
  Interactions pairs;
  for (int64_t user = 0; user < halves.members.count(); ++user) {
    const auto row = halves.members.rows.row(user);
    for (size_t second = 1; second < row.size(); ++second) {
      for (size_t first = 0; first < second; ++first)
        pairs.add_row(std::array{row[first], row[second]});
    }
  }
  EXPECT_GT(auc_on(pairs), 0.9);
  test::Planted others = shape;
  others.seed = 2;
  EXPECT_NEAR(*auc_on(test::planted_rows(others)), 0.5, 0.06);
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
  EXPECT_NEAR(*membership_auc(halves, fresh), 0.5, 0.06);
  EXPECT_NEAR(*transfer(halves, fresh, 1), 1, 0.1);
}

}  // namespace
}  // namespace ratesynth::evaluate
