#pragma once

#include "columns/order/order.hpp"
#include "ratesynth/core/huge_pages.hpp"
#include "ratesynth/sampling/user_keys.hpp"

namespace ratesynth::columns {

/// Some users of a block. They are in order of length, so that the lanes of a vector end together
/// and the ends of loops are predicted.
struct Batch {
  Buffer<uint32_t> users;
  // By place among those.
  sampling::UserKeys keys;
  /// From each one's first event to their last.
  Buffer<int32_t> periods;
  /// For each entry of the block's rows from `first_entry` on: the places in a user's row, in the
  /// order of their first visits.
  Buffer<int32_t> paths;
  int64_t first_entry = 0;
};

/// Sets the users' `events.times()`, whose offsets are set, and `batch.periods`. The model's span
/// starts at `origin`.
void draw_times(const Timing& timing, int64_t origin, Batch& batch, UserBlock& block);

/// Puts each user's items in order. Items that follow one another make a tree, and the user takes
/// one tree after another.
struct Forest {
  /// The trees of this many fit the first level of the cache.
  static constexpr int64_t users_at_a_time = 32;
  static constexpr int64_t items_at_a_time = 512;

  Forest(const model::Model& model, const Order& order);

  /// Fills `batch.paths`.
  void order_items(const Interactions& rows, Batch& batch);

  const Succession& succession;
  /// For each item, from the low byte: its lateness, season and debut, and whether it has
  /// successors.
  LookupTable<uint32_t> habits;
  /// For each item: 1 more than its place in the row while it is a root, and otherwise 0.
  LookupTable<int32_t> roots;
  // Room for the trees.
  Buffer<int32_t> lists;
  Buffer<int32_t> links;
  Buffer<float> sums;
};

/// Turns users' sets of items into their events. It keeps references, and serves one thread.
class Sequencer {
 public:
  Sequencer(const model::Model& model, const Order& order, uint64_t seed)
      : model_(model), order_(order), seed_(seed), forest_(model, order) {}

  /// Replaces `block.events`, and leaves the rows as they are. Their items need `row_slack`.
  void arrange(UserBlock& block);

 private:
  void make_batch(const UserBlock& block, Range users);
  /// The place in the row of each event.
  const int32_t* add_returns(std::span<const int32_t> items, const int32_t* path, int64_t length,
                             RandomKey key);

  const model::Model& model_;
  const Order& order_;
  uint64_t seed_;
  Batch batch_;
  Forest forest_;
  Buffer<int32_t> visits_;
};

}  // namespace ratesynth::columns
