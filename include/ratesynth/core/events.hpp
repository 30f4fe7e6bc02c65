#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ratesynth/core/buffer.hpp"

namespace ratesynth {

/// What is kept of events beyond who has which item. Times and repeats come only with order.
struct Timeline {
  bool order = false;
  bool times = false;
  bool repeats = false;

  bool operator==(const Timeline&) const = default;
};

/// Each user's events, oldest first. With repeats, an item may come more than once.
struct Events {
  std::vector<int64_t> offsets{0};
  Buffer<int32_t> items;
  /// Unix seconds for each entry of `items`, or empty.
  Buffer<int64_t> times;
  /// A rating for each entry of `items`, or empty.
  Buffer<float> values;

  int64_t users() const { return std::ssize(offsets) - 1; }
  int64_t size() const { return offsets.back(); }
  int64_t length(int64_t user) const { return offsets[user + 1] - offsets[user]; }
  std::span<const int32_t> items_of(int64_t user) const { return part_of(items, user); }
  std::span<const int64_t> times_of(int64_t user) const { return part_of(times, user); }
  std::span<const float> values_of(int64_t user) const { return part_of(values, user); }

  /// Removes every user and keeps the memory.
  void clear() {
    offsets.assign(1, 0);
    items.clear();
    times.clear();
    values.clear();
  }

  bool operator==(const Events&) const = default;

 private:
  template <class T>
  std::span<const T> part_of(const Buffer<T>& array, int64_t user) const {
    if (array.empty()) return {};
    return {array.data() + offsets[user], array.data() + offsets[user + 1]};
  }
};

}  // namespace ratesynth
