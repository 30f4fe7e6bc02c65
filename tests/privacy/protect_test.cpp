#include "ratesynth/privacy/protect.hpp"

#include <gmock/gmock.h>

#include <map>
#include <numeric>
#include <set>

#include "ratesynth/core/options.hpp"
#include "ratesynth/core/user_block.hpp"
#include "support/fixtures.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth::privacy {
namespace {

constexpr int64_t log_start = 1'600'000'000;

struct Visit {
  int32_t item;
  int64_t time = log_start;
  float rating = 3;
};
using Visits = std::vector<std::vector<Visit>>;

/// 200 users with 5 to 14 of 40 items, and a return to the first.
Visits usual_visits() {
  Visits users(200);
  for (int32_t user = 0; user < std::ssize(users); ++user) {
    for (int32_t step = 0; step < 5 + user % 10; ++step) {
      users[user].push_back({(user + 3 * step) % 40, log_start + 1000 * user + step,
                             static_cast<float>(1 + (user + step) % 5)});
    }
    users[user].push_back({user % 40, users[user].back().time + 1});
  }
  return users;
}

/// A whole protected reference.
struct Protected {
  Interactions rows;
  Events events;
  Vocabulary ids;
  Vocabulary real_ids;
  model::Floor floor;
};

/// Item i is called "i".
Protected protected_log(const Visits& users, const Options& options = {}, int size = 1) {
  UserBlock block;
  for (const std::vector<Visit>& visits : users) {
    for (const Visit& visit : visits) {
      block.events.items.push_back(visit.item);
      block.events.times().push_back(visit.time);
      block.events.ratings().push_back(visit.rating);
    }
    block.events.offsets.push_back(std::ssize(block.events.items));
  }
  derive_rows(block);
  block.rows.item_count = std::ranges::max(block.events.items) + 1;
  std::vector<Protected> shares(size);
  test::on_ranks(size, [&](Collective& ranks) {
    Reference reference = test::share_of(ranks, block.rows);
    reference.events.add_users(block.events, even_share(block.rows.users(), size, ranks.rank()));
    reference.schema = {true, true, {rating_column, time_column}};
    Log silent;
    const Protection protection = protect(ranks, options, reference, silent);
    shares[ranks.rank()] = {reference.rows, reference.events, reference.item_ids,
                            protection.real_ids, protection.floor};
  });
  Protected& whole = shares.front();
  for (const Protected& share : std::span(shares).subspan(1)) {
    whole.rows.add_rows(share.rows, {0, share.rows.users()});
    whole.events.add_users(share.events, {0, share.events.users()});
  }
  return whole;
}

/// Adds `count` items for each number of users from 1 to 12, and returns those numbers by id.
std::map<std::string, int32_t> add_graded_items(int32_t count, Visits& users) {
  std::map<std::string, int32_t> users_of;
  for (int32_t item = 40, user = 0; item < 40 + 12 * count; ++item) {
    const int32_t wanted = users_of[std::to_string(item)] = 1 + item % 12;
    for (int32_t held = 0; held < wanted; ++held, user = (user + 1) % 200)
      users[user].push_back({item, users[user].back().time});
  }
  return users_of;
}

TEST(Floor, BlursItsThresholdBetweenMAndTwiceThat) {
  Visits users = usual_visits();
  const auto users_of = add_graded_items(60, users);
  const Protected result = protected_log(users);
  ASSERT_EQ(result.ids.size(), 40 + 12 * 60);
  std::map<int32_t, int32_t> named;
  for (int64_t item = 0; item < result.ids.size(); ++item) {
    const bool is_rare = item >= result.ids.size() - result.floor.rare_items;
    EXPECT_EQ(result.ids[item] != result.real_ids[item], is_rare);
    const auto graded = users_of.find(std::string(result.ids[item]));
    if (graded != users_of.end()) ++named[graded->second];
  }
  for (const int32_t count : {1, 2, 3, 4}) EXPECT_EQ(named[count], 0);
  for (const int32_t count : {5, 7, 9}) EXPECT_NEAR(named[count], 10 * (count - 4), 9) << count;
  EXPECT_EQ(named[12], 60);
}

TEST(Floor, PutsRareItemsInAnOrderThatSaysNothingOfTheirIds) {
  Visits users = usual_visits();
  add_graded_items(30, users);
  const Protected result = protected_log(users);
  int64_t rises = 0;
  for (int64_t item = result.ids.size() - result.floor.rare_items; item < result.ids.size(); ++item)
    rises += id_before(result.real_ids[item - 1], result.real_ids[item]) ? 1 : 0;
  EXPECT_NEAR(2 * rises, result.floor.rare_items, 40);
}

Visits with_extreme_user(int32_t own_items) {
  Visits users = usual_visits();
  std::vector<Visit>& extreme = users.emplace_back();
  for (int32_t step = 0; step < 5000; ++step)
    extreme.push_back({40 + step % own_items, 20'000 * int64_t{step} * step / 100, 99});
  return users;
}

TEST(Floor, BoundsEveryExtremeByTheOtherUsers) {
  const Protected result = protected_log(with_extreme_user(30));
  EXPECT_EQ(result.rows.degree(200), 14);
  EXPECT_EQ(result.events.length(200), 15);
  EXPECT_GT(std::ranges::min(result.events.times()), log_start);
  EXPECT_LT(std::ranges::max(result.events.times()), log_start + 199'000);
  EXPECT_EQ(std::ranges::max(result.rows.values), 5);
  EXPECT_EQ(std::ranges::max(result.events.ratings()), 5);
  UserBlock derived;
  derived.events = result.events;
  derive_rows(derived);
  EXPECT_EQ(derived.rows.items, result.rows.items);
  EXPECT_EQ(result.ids.size(), 70);
  EXPECT_EQ(result.floor.rare_items, 30);
}

TEST(Floor, LetsNoBotDecideTheSizeOfTheCatalogue) {
  EXPECT_EQ(protected_log(with_extreme_user(5000)).ids.size(), 40 + 14);
}

TEST(Floor, KeepsOnlyRatingsThatEnoughUsersGave) {
  Visits users = usual_visits();
  users[0][1].rating = 3.4F;
  for (int32_t user = 1; user <= 6; ++user) {
    users[user][1].rating = 4.5F;
    users[user][2].rating = static_cast<float>(48'000 + 37 * user);
  }
  const Protected result = protected_log(users);
  EXPECT_THAT(std::set(result.rows.values.begin(), result.rows.values.end()),
              testing::ElementsAre(1, 2, 3, 4, 4.5, 5, 48'000));
}

TEST(Floor, IsTheSameAtAnyRankCount) {
  Visits users = with_extreme_user(30);
  add_graded_items(5, users);
  const Protected alone = protected_log(users);
  const Protected shared = protected_log(users, {}, 3);
  EXPECT_TRUE(shared.rows == alone.rows);
  EXPECT_TRUE(shared.events == alone.events);
  EXPECT_TRUE(shared.ids == alone.ids && shared.real_ids == alone.real_ids);
}

TEST(Floor, ChangesNothingAtOneAndRefusesTooFewUsersOtherwise) {
  Visits users = with_extreme_user(30);
  users.erase(users.begin(), users.end() - 19);
  const Protected result = protected_log(users, {.min_users = 1});
  EXPECT_EQ(result.events.length(18), 5000);
  EXPECT_EQ(result.ids[69], "69");
  EXPECT_THAT(spell_options(test::error_of([&] { protected_log(users); }), as_flag),
              testing::HasSubstr("--min-users 1"));
}

}  // namespace
}  // namespace ratesynth::privacy
