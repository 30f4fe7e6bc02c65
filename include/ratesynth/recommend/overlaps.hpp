#pragma once

#include "ratesynth/core/interactions.hpp"

namespace ratesynth::recommend {

/// Counts the items that a row shares with each of a set of users.
class Overlaps {
 public:
  explicit Overlaps(const Interactions& users);

  /// A count for each user, valid until the next call. Items past their catalogue match nobody.
  std::span<const int32_t> with(std::span<const int32_t> row);

 private:
  Interactions users_of_item_;
  /// Popular items also have a byte for each user, which the processor adds many at a time.
  std::vector<std::vector<uint8_t>> dense_columns_;
  std::vector<uint8_t> byte_counts_;
  std::vector<int32_t> counts_;
};

}  // namespace ratesynth::recommend
