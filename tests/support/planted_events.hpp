#pragma once

#include "ratesynth/core/random.hpp"
#include "ratesynth/core/user_block.hpp"
#include "ratesynth/evaluate/users.hpp"

namespace ratesynth::test {

/// Each user's events as pairs of item and time.
inline evaluate::Users make_users(
    int32_t item_count, const std::vector<std::vector<std::pair<int32_t, int64_t>>>& histories) {
  UserBlock block;
  block.rows.item_count = item_count;
  for (const auto& history : histories) {
    for (const auto& [item, time] : history) {
      block.events.items.push_back(item);
      block.events.times().push_back(time);
    }
    block.events.offsets.push_back(std::ssize(block.events.items));
  }
  derive_rows(block);
  return {block.rows, block.events};
}

/// Users who step 12 times through 400 items, by 1 to 8 in the given `direction`. Item i comes on
/// about day i, unless the walk has passed either end.
inline evaluate::Users walking_users(int64_t users, uint64_t seed, int32_t direction = 1) {
  constexpr int32_t items = 400;
  constexpr int64_t day = 86'400;
  std::vector<std::vector<std::pair<int32_t, int64_t>>> histories(users);
  RandomStream random(seed, Purpose("test"), 0);
  for (auto& history : histories) {
    const int64_t start = random.below(items);
    for (int64_t walked = 0; history.size() < 12; walked += 1 + random.below(8)) {
      history.emplace_back((items + start + direction * walked) % items, (start + walked) * day);
    }
  }
  return make_users(items, histories);
}

}  // namespace ratesynth::test
