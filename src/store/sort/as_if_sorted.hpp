#pragma once

#include <numeric>

#include "ratesynth/store/dataset_plan.hpp"

namespace ratesynth::store {

/// For a forecast: the block's events in time order, with their users as far apart and their times
/// as close together as those of the whole dataset are.
inline UserBlock as_if_sorted(const DatasetPlan& plan, const UserBlock& drawn) {
  UserBlock block = drawn;
  const double share = static_cast<double>(drawn.rows.users()) / static_cast<double>(plan.users);
  for (Events* events : {&block.events, &block.held_out_events}) {
    const Events by_user = std::exchange(*events, {});
    const std::span<const int64_t> times = by_user.times();
    int64_t grain = 0;
    for (const int64_t time : times) grain = std::gcd(grain, time - times[0]);
    grain = std::max<int64_t>(1, grain);
    std::vector<std::array<int64_t, 3>> order;
    for (int64_t user = 0; user < by_user.users(); ++user) {
      for (int64_t entry = by_user.offsets[user]; entry < by_user.offsets[user + 1]; ++entry) {
        const auto ticks = static_cast<int64_t>(share * (times[entry] - times[0]) / grain);
        order.push_back({times[0] + grain * ticks, user, entry});
      }
    }
    std::ranges::sort(order);
    std::vector<int64_t> entries;
    for (const auto& [time, user, entry] : order) {
      entries.push_back(entry);
      events->owners.push_back(plan.first_user + static_cast<int64_t>(user / share));
    }
    events->add_user(by_user, entries);
    events->offsets.resize(entries.size() + 1);
    std::iota(events->offsets.begin(), events->offsets.end(), 0);
    for (size_t place = 0; int64_t & time : events->times()) time = order[place++][0];
  }
  return block;
}

}  // namespace ratesynth::store
