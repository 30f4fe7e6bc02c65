#pragma once

#include "ratesynth/core/user_block.hpp"
#include "ratesynth/store/item_names.hpp"

// What each format provides. Errors do not name the files; the callers do.

namespace ratesynth::store {

/// One of `DatasetPlan::files_of`, or the items' table, whose `users` are items and whose plan has
/// their labels.
struct ShardFile {
  const DatasetPlan& plan;
  const ItemNames& item_names;
  Range users;
  InteractionCounts counts = {};
  /// An encoder given an empty one writes to memory.
  std::filesystem::path path = {};
  Table table = Table::training;

  bool is_held_out() const { return table == Table::held_out; }
  bool has_attributes() const { return table == Table::users || table == Table::items; }
  bool is_by_time() const { return plan.by_time && !has_attributes(); }
  /// What a decoder's reads go by: in time order, the places of the events.
  Range rows() const { return is_by_time() ? Range{0, counts.of(part())} : users; }
  /// What the file holds if it is a table.
  BlockPart part() const { return {plan.schema.order || has_attributes(), is_held_out()}; }
  const std::vector<ColumnSpec>& columns() const { return columns_in(plan.schema, table); }
};

class ShardEncoder {
 public:
  virtual ~ShardEncoder() = default;
  /// Blocks come in order and add up to the users and counts.
  virtual void append(const UserBlock& block) = 0;
  /// Closes the file and returns its bytes.
  virtual int64_t finish() = 0;
};

class ShardDecoder {
 public:
  virtual ~ShardDecoder() = default;
  /// Reads `rows()`, which come after any read before. Offsets are sound, and the rest is
  /// unchecked. A table replaces only `block.events` or `block.held_out_events`, with or without
  /// order.
  virtual void read(Range users, UserBlock& block) = 0;
};

/// Not ratings or times, which have fixed names and places.
inline bool is_kept(Kind kind) { return kind != Kind::real && kind != Kind::time; }

/// Encoders and decoders take attributes as events: one for each user or item, from `first` on.
UserBlock as_entries(int64_t first, Columns attributes);
Columns read_attributes(ShardDecoder& decoder, Range rows);

/// Those two whether or not `schema` has them, and then its other columns. The checksum and HSTU
/// both have fixed places for them.
std::vector<ColumnSpec> ratings_and_times_first(const Schema& schema);

}  // namespace ratesynth::store
