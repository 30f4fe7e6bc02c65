#pragma once

#include <span>

#include "ratesynth/core/buffer.hpp"
#include "ratesynth/core/range.hpp"

namespace ratesynth {

/// A users x items matrix in compressed sparse rows. Items are sorted and unique in a row.
struct Interactions {
  int32_t item_count = 0;
  std::vector<int64_t> offsets{0};
  Buffer<int32_t> items;
  /// One rating for each entry of `items`, or empty for binary data.
  Buffer<float> values;

  int64_t users() const { return std::ssize(offsets) - 1; }
  int64_t size() const { return offsets.back(); }
  int32_t degree(int64_t user) const {
    return static_cast<int32_t>(offsets[user + 1] - offsets[user]);
  }
  std::span<const int32_t> row(int64_t user) const {
    return {items.data() + offsets[user], items.data() + offsets[user + 1]};
  }
  /// Empty for binary data.
  std::span<const float> row_values(int64_t user) const {
    if (values.empty()) return {};
    return {values.data() + offsets[user], values.data() + offsets[user + 1]};
  }

  Buffer<float>& ratings() { return values; }
  std::span<const float> ratings() const { return values; }

  void add_row(std::span<const int32_t> row_items, std::span<const float> ratings = {});
  void add_rows(const Interactions& other, Range other_users);
  /// Without ratings, and with `most` evenly spaced items of any longer row.
  void add_thinned_rows(const Interactions& from, int64_t most);
  /// Removes every row and keeps the memory.
  void clear();

  bool operator==(const Interactions&) const = default;
};

/// The items x users matrix of the same entries.
Interactions transposed(const Interactions& rows);

constexpr int32_t dropped_item = -1;

/// With item i as `numbers[i]`, without `dropped_item` and the users who have only that. Items that
/// get one number become one, with the lowest of their ratings. The caller sets `item_count`.
Interactions with_new_numbers(const Interactions& rows, std::span<const int32_t> numbers);

}  // namespace ratesynth
