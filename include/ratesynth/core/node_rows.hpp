#pragma once

#include <array>

#include "ratesynth/core/interactions.hpp"
#include "ratesynth/core/vocabulary.hpp"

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

/// Every rank's ids, in rank order.
inline Vocabulary join_ids(Collective& ranks, const Vocabulary& mine) {
  return {gather_on_node(ranks, mine.bytes), join_offsets(ranks, mine.offsets)};
}

/// The ids that `add(index, ids)` appends for each index below `count`.
template <class Add>
Vocabulary make_ids(Collective& ranks, int64_t count, Add add) {
  Vocabulary mine;
  for (auto [index, end] = even_share(count, ranks.size(), ranks.rank()); index < end; ++index)
    add(index, mine);
  return join_ids(ranks, mine);
}

/// Sums over all ranks, such as one for each item.
class NodeSums {
 public:
  NodeSums(Collective& ranks, int64_t count);

  /// Not collective. Sums wrap around.
  void add(int64_t place, int64_t amount) {
    if (own_ != nullptr) return void(own_[place] += amount);
    const int64_t slice = place / slice_run % slices;
    pending_[slice * most_pending + pending_counts_[slice]] = {place, amount};
    if (++pending_counts_[slice] == most_pending) flush(slice);
  }
  /// From `first` on. The products fit 32 bits.
  void add_multiple(int64_t first, int32_t factor, std::span<const int32_t> amounts) {
    if (uint64_t* sum = own_; sum != nullptr) {
      for (sum += first; const int32_t amount : amounts) *sum++ += int64_t{factor * amount};
    } else {
      for (const int32_t amount : amounts) add(first++, factor * amount);
    }
  }
  LookupTable<int64_t> finish();

 private:
  struct Pending {
    int64_t place;
    int64_t amount;
  };
  /// A rank locks a slice of a large table to add many amounts at once, which costs less than
  /// atomic additions. Slices take turns at runs of places, so that none has all the popular ones.
  static constexpr int64_t slices = 128;
  static constexpr int64_t slice_run = 512;
  static constexpr int64_t most_pending = 256;
  void flush(int64_t slice);

  Collective& ranks_;
  /// The slices' locks follow the sums.
  LookupTable<int64_t> sums_;
  /// Of a small table, each rank has sums of its own until the end.
  std::vector<uint64_t> small_;
  uint64_t* own_ = nullptr;
  Buffer<Pending> pending_;
  std::array<int64_t, slices> pending_counts_{};
};

/// All ranks' rows, without ratings.
struct NodeRows {
  NodeRows() = default;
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

/// Finds an item's range among those of `share_items`, which must outlive it. Not collective.
class ItemOwners {
 public:
  explicit ItemOwners(std::span<const int64_t> first_items);

  int32_t operator()(int32_t item) const {
    int32_t owner = owners_of_runs_[item >> shift_];
    while (first_items_[owner + 1] <= item) ++owner;
    return owner;
  }

 private:
  std::span<const int64_t> first_items_;
  int shift_;
  std::vector<int32_t> owners_of_runs_;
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
