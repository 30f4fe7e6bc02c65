#pragma once

#include "ratesynth/core/user_block.hpp"
#include "ratesynth/store/item_names.hpp"

// What each format provides. Errors do not name the files; the callers do.

namespace ratesynth::store {

struct ShardFiles {
  /// One for each of `DatasetPlan::files_of`. An encoder given empty paths writes to memory.
  std::vector<std::filesystem::path> paths;
  const DatasetPlan& plan;
  const ItemNames& item_names;
  Range users;
  InteractionCounts counts;
};

class ShardEncoder {
 public:
  virtual ~ShardEncoder() = default;
  /// Blocks come in order and add up to the users and counts.
  virtual void append(const UserBlock& block) = 0;
  /// Closes the files and returns their bytes.
  virtual int64_t finish() = 0;
};

class ShardDecoder {
 public:
  virtual ~ShardDecoder() = default;
  /// Replaces the block's contents with `users`, who come after any read before. Offsets
  /// are sound, and the rest is unchecked. A format that stores only events calls `derive_rows`.
  virtual void read(Range users, UserBlock& block) = 0;
};

/// For a decoder that has read a table's entries into the block's events: sets its rows.
inline void rows_from_entries(const DatasetPlan& plan, UserBlock& block) {
  if (plan.timeline.order) return derive_rows(block);
  for (auto [entries, rows] :
       {std::pair(&block.events, &block.rows), {&block.held_out_events, &block.held_out}}) {
    rows->offsets.swap(entries->offsets);
    rows->items.swap(entries->items);
    rows->values.swap(entries->ratings());
    entries->clear();
  }
}

}  // namespace ratesynth::store
