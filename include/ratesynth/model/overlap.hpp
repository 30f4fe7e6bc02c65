#pragma once

#include "ratesynth/core/node_rows.hpp"
#include "ratesynth/core/reference.hpp"

namespace ratesynth::model {

/// All ranks' shares of a sample, by user and by item.
struct SharedSample {
  /// Collective. It numbers only the items that it has.
  SharedSample(Collective& all, Interactions mine);

  /// Of two users in one item. Counting them takes a step each.
  int64_t overlaps() const;
  /// Visits this rank's share of one user in `stride`.
  void for_own_users(int64_t stride, const std::function<void(int64_t user)>& visit) const;

  Collective& ranks;
  NodeRows rows;
  NodeRows users_of;
};

}  // namespace ratesynth::model
