#pragma once

#include <atomic>

#include "ratesynth/core/interactions.hpp"
#include "ratesynth/core/node_tables.hpp"

// What all ranks make together, and each node holds once. Everything here is collective, and takes
// as many collectives at any size.
namespace ratesynth {

/// `write` gets the table zeroed on every rank, and sets only elements that no other rank sets.
template <class T, class Write>
LookupTable<T> table_from_all(Collective& ranks, int64_t count, Write write) {
  LookupTable<T> table = NodeTables(ranks).zeros<T>(count);
  write(table.data());
  ranks.sum_across_nodes({reinterpret_cast<uint64_t*>(table.data()),
                          static_cast<size_t>(divide_up(count * sizeof(T), sizeof(uint64_t)))});
  return table;
}

/// Every rank's values, in rank order.
template <class Values>
auto gather_on_node(Collective& ranks, const Values& mine) {
  using T = typename Values::value_type;
  const std::vector<int64_t> offsets = gather_offsets(ranks, std::ssize(mine));
  return table_from_all<T>(ranks, offsets.back(), [&](T* all) {
    std::copy(mine.begin(), mine.end(), all + offsets[ranks.rank()]);
  });
}

/// Joins the ranks' row offsets, each of which start at 0.
LookupTable<int64_t> join_offsets(Collective& ranks, std::span<const int64_t> mine);

/// Sums over all ranks, such as one for each item.
class NodeSums {
 public:
  NodeSums(Collective& ranks, int64_t count);

  /// Not collective.
  void add(int64_t place, int64_t amount) {
    if (pending_.empty()) return void(sums_[place] += amount);
    Pending& slot = pending_[place & (pending_.size() - 1)];
    if (slot.place != place) flush(std::exchange(slot, {place, 0}));
    slot.amount += amount;
  }
  LookupTable<int64_t> finish();

 private:
  struct Pending {
    int64_t place = 0;
    int64_t amount = 0;
  };
  void flush(Pending slot) {
    if (slot.amount != 0) std::atomic_ref(sums_[slot.place]) += slot.amount;
  }

  Collective& ranks_;
  LookupTable<int64_t> sums_;
  /// Keeps a node's ranks from queueing for the popular places. Empty on a rank that is alone.
  std::vector<Pending> pending_;
};

/// All ranks' rows, without ratings.
struct NodeRows {
  NodeRows(Collective& ranks, const Interactions& mine)
      : offsets(join_offsets(ranks, mine.offsets)), entries(gather_on_node(ranks, mine.items)) {}

  int64_t size() const { return std::ssize(offsets) - 1; }
  int64_t length(int64_t row) const { return offsets[row + 1] - offsets[row]; }
  std::span<const int32_t> operator[](int64_t row) const {
    return {entries.data() + offsets[row], entries.data() + offsets[row + 1]};
  }

  LookupTable<int64_t> offsets;
  LookupTable<int32_t> entries;
};

/// The transposed matrix, split by item.
struct ItemUsers {
  /// `item_counts` only balance the ranks' shares.
  ItemUsers(Collective& ranks, const Interactions& rows, std::span<const int64_t> item_counts);

  /// The numbers, among all ranks' rows, of those that have one of `items`. They rise.
  std::span<const int32_t> of(int64_t item) const { return users.row(item - items.begin); }

  Range items;
  Interactions users;
};

}  // namespace ratesynth
