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
    std::vector<std::array<int64_t, 3>> order;
    int64_t grain = 0;
    for (int64_t user = 0; user < by_user.users(); ++user) {
      for (int64_t entry = by_user.offsets[user]; entry < by_user.offsets[user + 1]; ++entry) {
        order.push_back({times[entry], user, entry});
        grain = std::gcd(grain, times[entry] - times[0]);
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
    if (grain == 0) continue;
    for (int64_t& time : events->times())
      time = times[0] + grain * static_cast<int64_t>(share * (time - times[0]) / grain);
  }
  return block;
}

}  // namespace ratesynth::store
