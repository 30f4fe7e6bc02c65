#pragma once

#include "methods/links/order/order.hpp"
#include "ratesynth/core/huge_pages.hpp"
#include "ratesynth/sampling/user_keys.hpp"

namespace ratesynth::methods::links {

/// Some users of a block. They are in order of length, so that the lanes of a vector end together
/// and the ends of loops are foreseen.
struct Batch {
  Buffer<uint32_t> users;
  // By place among those.
  sampling::UserKeys keys;
  /// From each one's first event to their last.
  Buffer<int32_t> periods;
};

/// Sets the users' `events.times`, whose offsets are set, and `batch.periods`. The model's span
/// starts at `origin`.
void draw_times(const Timing& timing, int64_t origin, Batch& batch, UserBlock& block);

/// Puts one user's items in order. Items that follow one another make a tree, and the user takes
/// one tree after another. An index is a place in the user's row.
struct Forest {
  Forest(const model::Model& model, const Order& model_order);

  /// Fills `path` with the indices.
  void order_items(std::span<const int32_t> items, int32_t periods, const RandomKey& key);

  const Order& order;
  /// Evenly spaced quantiles of a logistic distribution.
  std::array<float, 1024> luck_table{};
  /// For each item, from the low byte: its lateness, season and debut.
  LookupTable<uint32_t> habits;
  /// For each item: 1 more than its index while it is a root, and otherwise 0.
  LookupTable<int32_t> roots;

  // By index. A tree is a list from its root, in which an item's subtrees come right after it.
  Buffer<int32_t> nexts;
  /// Leads to the root.
  Buffer<int32_t> ancestors;
  // Of each root's whole tree.
  Buffer<int32_t> lasts;
  Buffer<float> sizes;
  Buffer<float> leanings;
  Buffer<float> lucks;

  Buffer<int32_t> leaders;
  Buffer<int32_t> turns;
  Buffer<int32_t> path;
};

/// Sets the `offsets` of the events of the block's users, which depend on their degrees alone.
void draw_lengths(const model::Model& model, const Returns& returns, uint64_t seed,
                  const UserBlock& block, std::vector<int64_t>& offsets);

/// Turns users' sets of items into their events. It keeps references, and serves one thread.
class Sequencer {
 public:
  Sequencer(const model::Model& model, const Order& order, uint64_t seed)
      : model_(model), order_(order), seed_(seed), forest_(model, order) {}

  /// Replaces `block.events`, and leaves the rows as they are. Their items need `row_slack`.
  void arrange(UserBlock& block);

 private:
  void make_batch(const Events& events, Range users);
  void add_returns(std::span<const int32_t> items, int64_t length, RandomKey key);

  const model::Model& model_;
  const Order& order_;
  uint64_t seed_;
  Batch batch_;
  Forest forest_;
  /// The index of each event.
  Buffer<int32_t> visits_;
};

/// `sets`, with its users' events. It keeps references.
std::unique_ptr<model::ItemSampler> with_events(std::unique_ptr<model::ItemSampler> sets,
                                                const model::Model& model, const Order& order,
                                                uint64_t seed);

}  // namespace ratesynth::methods::links
