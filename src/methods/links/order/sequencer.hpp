#pragma once

#include "methods/links/order/order.hpp"
#include "ratesynth/core/huge_pages.hpp"
#include "ratesynth/sampling/user_keys.hpp"

namespace ratesynth::methods::links {

/// Fills `times` for one user with these distinct items, in ticks.
void draw_times(const Timing& timing, std::span<const int32_t> items, RandomStream& random,
                std::span<int64_t> times);

/// Turns users' sets of items into their events. It keeps references, and serves one thread.
class Sequencer {
 public:
  Sequencer(const model::Model& model, const Order& order, uint64_t seed);

  /// Replaces `block.events`, and leaves the rows as they are.
  void arrange(UserBlock& block);

 private:
  // An index is a place in the user's row.
  /// Items that follow one another make a tree, and a user takes one tree after another.
  struct Node {
    int32_t parent;
    int32_t first_child;
    int32_t next_sibling;
    /// Leads to the root in fewer steps than `parent`.
    int32_t ancestor;
  };

  int64_t draw_length(int64_t degree);
  int32_t root_of(int32_t index);
  void grow_trees(std::span<const int32_t> items);
  void order_trees(std::span<const int32_t> items, std::span<const int64_t> times);
  void add_returns(std::span<const int32_t> items, int64_t length);

  const model::Model& model_;
  const Order& order_;
  uint64_t seed_;
  sampling::UserKeys keys_;
  RandomStream random_{RandomKey{}};

  /// Evenly spaced quantiles of a logistic distribution.
  std::array<float, 1024> lucks_{};
  /// For each item of the catalogue: 1 more than its index while it is a root, and otherwise 0.
  LookupTable<int32_t> roots_;
  std::vector<Node> nodes_;
  /// The indices, tree by tree, and where each tree ends.
  std::vector<int32_t> trees_;
  std::vector<int32_t> tree_ends_;
  LookupTable<int32_t> turns_;
  /// The index of each first visit, and then of each event.
  std::vector<int32_t> path_;
  std::vector<int32_t> visits_;
};

/// `sets`, with its users' events. It keeps references.
std::unique_ptr<model::ItemSampler> with_events(std::unique_ptr<model::ItemSampler> sets,
                                                const model::Model& model, const Order& order,
                                                uint64_t seed);

}  // namespace ratesynth::methods::links
