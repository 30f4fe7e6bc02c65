#pragma once

#include "columns/order/clock.hpp"
#include "ratesynth/core/huge_pages.hpp"
#include "ratesynth/sampling/user_keys.hpp"

namespace ratesynth::columns {

/// Some users of a block. They are in order of length, so that the lanes of a vector end together
/// and the ends of loops are predicted.
struct Batch {
  Buffer<uint32_t> users;
  /// By place among those.
  sampling::UserKeys keys;
  /// Of their rows.
  int64_t first_entry = 0;
  /// For each item, from the low byte: its lateness, season and debut, and whether it has
  /// successors.
  LookupTable<int32_t> habits;
  /// Room for `Forest::join`.
  LookupTable<int32_t> roots;
};

/// Turns users' sets of items into their events. It keeps references, and serves one thread.
class Sequencer {
 public:
  Sequencer(const model::Model& model, const Order& order, uint64_t seed);

  /// Replaces `block.events`, and leaves the rows as they are.
  void arrange(UserBlock& block);

 private:
  void make_batch(const UserBlock& block, Range users);
  void fill_batch(UserBlock& block);

  const model::Model& model_;
  const Order& order_;
  uint64_t seed_;
  /// With times.
  std::optional<Clock> clock_;
  Batch batch_;
};

}  // namespace ratesynth::columns
