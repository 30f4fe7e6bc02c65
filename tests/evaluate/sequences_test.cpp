#include "ratesynth/evaluate/sequences.hpp"

#include <gmock/gmock.h>

#include "measured.hpp"
#include "support/fixtures.hpp"
#include "support/planted_events.hpp"

namespace ratesynth::evaluate {
namespace {

using test::make_users;
using test::walking_users;

TEST(OrderShape, FindsAPlantedOrderAndLosesItInAShuffle) {
  const Users walkers = walking_users(1000, 1);
  const Findings shape = test::measured("Order", walkers, walkers);
  EXPECT_GT(shape.mean("order/hit_rate"), 0.95);
  EXPECT_LT(shape.mean("order/shuffled_hit_rate"), 0.5);
}

TEST(OrderShape, NeverLearnsTheItemThatItMustFind) {
  EXPECT_EQ(next_item_hit_rate(make_users(3, {{{0, 0}, {1, 0}}, {{2, 0}}}).events, false), 0);
  const Users users = make_users(3, {{{0, 0}, {1, 0}}, {{0, 0}, {1, 0}, {2, 0}}, {{2, 0}}});
  EXPECT_EQ(next_item_hit_rate(users.events, false), 0.5);
}

TEST(OrderShape, CountsRepeatsByTheirPlace) {
  const Users users = make_users(2, {30, {{0, 0}, {1, 0}, {0, 0}, {1, 0}}});
  const Findings shape = test::measured("Order", users, users);
  EXPECT_EQ(shape.mean("order/repeat_share"), 0.5);
  EXPECT_EQ(shape.mean("order/events_a_user"), 4);
  EXPECT_EQ(shape.mean("order/items_a_user"), 2);
  EXPECT_EQ(shape.mean("order/hit_rate"), 1);
  EXPECT_EQ(next_item_hit_rate(users.events, false), 0);
  using testing::FieldsAre;
  EXPECT_THAT(shape.curves.at("order/repeat_curve"),
              testing::ElementsAre(FieldsAre(1, 0), FieldsAre(2, 0.5), FieldsAre(4, 1)));
}

TEST(NextItemTransfer, TellsTheRealOrderFromOneAsEasyToLearn) {
  const Halves real = split_users(walking_users(2000, 1), 1);
  EXPECT_NEAR(*next_item_transfer(real, walking_users(1000, 2).events, false), 1, 0.03);
  EXPECT_LT(*next_item_transfer(real, walking_users(1000, 2, -1).events, false), 0.05);
}

TEST(TimeShape, MeasuresGapsWithTheirZerosAndOnlyWithinAUser) {
  const Users real = make_users(3, {{{0, 10}, {1, 10}, {2, 20}}, {{0, 100}}});
  const Users other = make_users(3, {{{0, 10}, {1, 20}}, {{0, 90}, {1, 100}}});
  const Findings shape = test::measured("Times", other, real);
  EXPECT_EQ(shape.mean("times/gap_distance"), 0.5);
  EXPECT_EQ(shape.mean("times/time_distance"), 0.25);
  EXPECT_EQ(shape.mean("times/item_time_correlation"), std::nullopt);
  EXPECT_EQ(shape.curves.at("times/activity_curve").front().y, 0.25);
  EXPECT_EQ(shape.curves.at("times/activity_curve").back().y, 0.25);
}

TEST(TimeShape, SeesWhetherItemsKeepTheirSeason) {
  const Users real = walking_users(1000, 1);
  Users other = walking_users(1000, 2);
  const Findings alike = test::measured("Times", other, real);
  EXPECT_LT(std::max(alike.mean("times/gap_distance"), alike.mean("times/time_distance")), 0.06);
  EXPECT_GT(alike.mean("times/item_time_correlation"), 0.8);
  RandomStream(1, Purpose("test"), 0).shuffle(std::span(other.events.items));
  EXPECT_NEAR(*test::measured("Times", other, real).mean("times/item_time_correlation"), 0, 0.2);
}

TEST(SplitByTime, TestsUsersWithAPastOnTheirNewItems) {
  const Users users = make_users(4, {{{2, 1}, {0, 5}, {2, 6}, {1, 7}}, {{3, 6}}, {{3, 0}}});
  const Split split = split_by_time(users, 5);
  EXPECT_EQ(split.training, test::make_rows(4, {{0, 2}, {3}}));
  EXPECT_EQ(split.test, test::make_rows(4, {{1}, {}}));
  EXPECT_EQ(test::measured("Times", users, users).mean("times/split_time"), 6);
}

TEST(Users, KeepTheirEventsWhenItemsAreRenumbered) {
  const Users users = make_users(8, {{{7, 1}, {2, 2}}, {}, {{3, 3}}});
  EXPECT_EQ(without_unused_items(users), make_users(3, {{{2, 1}, {0, 2}}, {}, {{1, 3}}}));
  EXPECT_EQ(renumbered(users, 4, [](int32_t item) { return 3 - item / 2; }),
            make_users(4, {{{0, 1}, {2, 2}}, {}, {{2, 3}}}));
}

}  // namespace
}  // namespace ratesynth::evaluate
