#include "ratesynth/recommend/overlaps.hpp"

#include <functional>
#include <limits>

namespace ratesynth::recommend {

Overlaps::Overlaps(const Interactions& users)
    : users_of_item_(transposed(users)),
      dense_columns_(users.item_count),
      byte_counts_(users.users()),
      counts_(users.users()) {
  for (int32_t item = 0; item < users.item_count; ++item) {
    // A dense column is quicker than a list of users once one user in 20 has the item.
    if (int64_t{20} * users_of_item_.degree(item) < users.users()) continue;
    dense_columns_[item].resize(users.users());
    for (const int32_t user : users_of_item_.row(item)) dense_columns_[item][user] = 1;
  }
}

std::span<const int32_t> Overlaps::with(std::span<const int32_t> row) {
  std::fill(counts_.begin(), counts_.end(), 0);
  int columns_in_bytes = 0;
  const auto flush_bytes = [&] {
    std::ranges::transform(byte_counts_, counts_, counts_.begin(), std::plus<int32_t>());
    std::ranges::fill(byte_counts_, 0);
    columns_in_bytes = 0;
  };
  for (const int32_t item : row) {
    if (item >= users_of_item_.users()) break;
    const std::vector<uint8_t>& column = dense_columns_[item];
    if (column.empty()) {
      for (const int32_t user : users_of_item_.row(item)) ++counts_[user];
      continue;
    }
    std::ranges::transform(column, byte_counts_, byte_counts_.begin(), std::plus<uint8_t>());
    if (++columns_in_bytes == std::numeric_limits<uint8_t>::max()) flush_bytes();
  }
  if (columns_in_bytes > 0) flush_bytes();
  return counts_;
}

}  // namespace ratesynth::recommend
