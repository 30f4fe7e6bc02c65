#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ratesynth/core/node_tables.hpp"

namespace ratesynth::sampling {

/// Many small alias tables (Walker 1977) in one array. Unlike an `AliasTable`, a row has any length
/// and names its outcomes, and its weights are rounded to 2^-32 of an entry.
class AliasRows {
 public:
  struct Weighted {
    int32_t outcome;
    uint32_t weight;
  };
  struct Entry {
    /// Its own, and its alias.
    std::array<int32_t, 2> outcomes;
    uint32_t keep_below;

    /// Uses the low half of `bits`.
    int32_t pick(uint64_t bits) const {
      // By address, because a branch here would often be mispredicted.
      return outcomes[static_cast<uint32_t>(bits) < keep_below ? 0 : 1];
    }
  };
  using Row = std::span<const Entry>;

  /// `entries` is how many there will be, or a guess.
  explicit AliasRows(int64_t entries = 0) { entries_.reserve(entries); }

  /// The rows that start at these `offsets` of `outcomes`, made by the ranks of a node between
  /// them.
  AliasRows(const NodeTables& node, LookupTable<int64_t> offsets,
            std::span<const Weighted> outcomes);

  /// Sorts `outcomes` by falling weight, which is the order of the row's entries.
  void add_row(std::span<Weighted> outcomes);

  int64_t entries() const { return offsets_.back(); }
  Row operator[](int64_t row) const {
    return {entries_.data() + offsets_[row], entries_.data() + offsets_[row + 1]};
  }

  /// The first step of a draw from a row that is not empty. Uses the high half of `bits`.
  static const Entry& entry_for(Row row, uint64_t bits) {
    return row[(bits >> 32) * row.size() >> 32];
  }
  int32_t draw(int64_t row, uint64_t bits) const {
    return entry_for((*this)[row], bits).pick(bits);
  }

  void list(TableList& add) { add(offsets_, entries_); }

 private:
  LookupTable<int64_t> offsets_{0};
  LookupTable<Entry> entries_;
};

}  // namespace ratesynth::sampling
