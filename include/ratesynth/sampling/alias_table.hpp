#pragma once

#include <cstdint>
#include <span>

#include "ratesynth/core/node_tables.hpp"

namespace ratesynth::sampling {

/// Turns 32 random bits into an outcome, in exact proportion to integer weights, with one load.
///
/// The weights are scaled by a whole number to nearly 2^32, and the remainder goes to the outcome
/// `rejected()`, after which the caller draws again. That happens less than half the time, and
/// less than (sum of weights) / 2^32.
class AliasTable {
 public:
  AliasTable() = default;
  /// The weights sum to between 1 and 2^32.
  explicit AliasTable(std::span<const uint32_t> weights);

  /// All ones, and above every real outcome.
  uint32_t rejected() const { return static_cast<uint32_t>(entries_.size() - 1); }
  /// The low bits pick an entry, which holds a threshold for the high bits and another outcome.
  const uint32_t* entries() const { return entries_.data(); }

  /// A copy, which a hot loop can keep in registers.
  struct Drawer {
    const uint32_t* entries;
    uint32_t rejected;

    uint32_t operator()(uint32_t bits) const {
      const uint32_t entry = entries[bits & rejected];
      // A mask, because a branch on a coin toss is mispredicted half the time.
      const uint32_t keeps_bucket = -static_cast<uint32_t>((bits | rejected) < entry);
      return (entry ^ ((entry ^ bits) & keeps_bucket)) & rejected;
    }
  };
  Drawer drawer() const { return {entries(), rejected()}; }

  void list(TableList& add) { add(entries_); }

 private:
  LookupTable<uint32_t> entries_;
};

}  // namespace ratesynth::sampling
