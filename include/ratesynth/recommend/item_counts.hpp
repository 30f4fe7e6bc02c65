#pragma once

#include "ratesynth/core/interactions.hpp"

namespace ratesynth::recommend {

/// How many users have each item.
inline std::vector<int32_t> popularity_of(const Interactions& rows) {
  std::vector<int32_t> popularity(rows.item_count);
  for (const int32_t item : rows.items) ++popularity[item];
  return popularity;
}

/// The items that some user has, rising.
inline std::vector<int32_t> items_in(const Interactions& rows) {
  const std::vector<int32_t> popularity = popularity_of(rows);
  std::vector<int32_t> items;
  for (int32_t item = 0; item < rows.item_count; ++item) {
    if (popularity[item] > 0) items.push_back(item);
  }
  return items;
}

/// The same, the most popular first and ties by lowest index.
inline std::vector<int32_t> items_by_popularity(const Interactions& rows) {
  const std::vector<int32_t> popularity = popularity_of(rows);
  std::vector<int32_t> items = items_in(rows);
  std::ranges::stable_sort(items, {}, [&](int32_t item) { return -popularity[item]; });
  return items;
}

inline bool has_item(const Interactions& rows, int64_t user, int32_t item) {
  return std::ranges::binary_search(rows.row(user), item);
}

}  // namespace ratesynth::recommend
