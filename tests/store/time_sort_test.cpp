#include "ratesynth/store/time_sort.hpp"

#include <gmock/gmock.h>

#include <random>

#include "support/fixtures.hpp"

namespace ratesynth::store {
namespace {

const ColumnSpec sorted_price{"price", Kind::number};
const ColumnSpec sorted_region{"region", Kind::category};

/// The time, the user, the item and the price.
using TimedEvent = std::tuple<int64_t, int64_t, int32_t, double>;

/// Users with up to 5 events at a few times about 1970. The items count the events.
UserBlock users_at_few_times(Range users, std::vector<TimedEvent>& all) {
  std::mt19937 random(users.begin);
  UserBlock block;
  block.first_user = users.begin;
  for (int64_t user = users.begin; user < users.end; ++user) {
    int64_t time = static_cast<int64_t>(random() % 9) - 6;
    for (auto left = random() % 6; left > 0; --left, time += static_cast<int64_t>(random() % 2)) {
      const auto item = static_cast<int32_t>(all.size());
      all.emplace_back(time, user, item, item / 100.0);
      block.events.items.push_back(item);
      block.events.times().push_back(time);
      block.events.values<double>(sorted_price).push_back(item / 100.0);
    }
    block.events.offsets.push_back(std::ssize(block.events.items));
    block.rows.offsets.push_back(block.events.size());
    block.clusters.push_back(static_cast<int32_t>(user % 7));
    block.attributes.values<int32_t>(sorted_region).push_back(static_cast<int32_t>(user % 3));
  }
  return block;
}

TEST(TimeSort, MergesManyBatchesOfSharedRunsAsAStableSortWould) {
  DatasetPlan plan{.users = 3000, .first_user = int64_t{1} << 59, .shard_users = 10};
  plan.schema = {true, false, {sorted_price, time_column}, {sorted_region}};
  plan.by_time = true;
  for (int64_t cut = 1; cut < plan.shards(); ++cut) plan.time_cuts.push_back(cut / 20 - 7);
  ASSERT_LT(count_runs(plan), plan.shards());
  const Range shards{95, 125};
  const test::ScratchFolder scratch;
  std::vector<TimedEvent> expected;
  std::vector<std::string> runs;
  for (int64_t run = 0; run < count_runs(plan); ++run) {
    const Range users = users_of_run(plan, run);
    const auto source = [&](const TakeBlock& take) {
      for (int64_t user = users.begin; user < users.end; user += 3)
        take(users_at_few_times(overlap({user, user + 3}, users), expected));
    };
    write_run(plan, shards, source, runs.emplace_back(scratch / std::to_string(run)), 200);
  }

  std::vector<TimedEvent> found;
  int64_t user = plan.users_of(shards.begin).begin;
  for (int64_t shard = shards.begin; shard < shards.end; ++shard) {
    SortedShard(plan, runs, shards, shard).for_each_block([&](const UserBlock& block) {
      for (int64_t row = 0; row < std::ssize(block.clusters); ++row, ++user) {
        EXPECT_EQ(block.first_user + row, user);
        EXPECT_EQ(block.clusters[row], user % 7);
        EXPECT_EQ(block.attributes.values<int32_t>(sorted_region)[row], user % 3);
      }
      const Events& events = block.events;
      for (int64_t row = 0; row < events.size(); ++row) {
        found.emplace_back(events.times()[row], events.owners[row], events.items[row],
                           events.values<double>(sorted_price)[row]);
      }
    });
    EXPECT_EQ(user, plan.users_of(shard).end);
  }
  std::erase_if(expected, [](const TimedEvent& event) {
    return !Range{-3, -1}.contains(std::get<0>(event));
  });
  std::ranges::sort(expected);
  EXPECT_GT(expected.size(), 1000U);
  EXPECT_EQ(found, expected);
}

}  // namespace
}  // namespace ratesynth::store
