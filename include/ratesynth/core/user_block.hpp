#pragma once

#include "ratesynth/core/interactions.hpp"

namespace ratesynth {

/// Consecutive synthetic users, on their way from a sampler to a file or back.
struct UserBlock {
  int64_t first_user = 0;
  Buffer<int32_t> clusters;
  /// All of each user's interactions, or the training part when some are held out.
  Interactions rows;
  /// A row for each user when the dataset is split; otherwise no rows.
  Interactions held_out;

  bool operator==(const UserBlock&) const = default;
};

struct InteractionCounts {
  int64_t training = 0;
  int64_t held_out = 0;
};

/// Each user's training and held-out interactions as one row.
Interactions whole_rows(const UserBlock& block);

}  // namespace ratesynth
