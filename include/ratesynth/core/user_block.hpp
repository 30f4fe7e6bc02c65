#pragma once

#include <functional>

#include "ratesynth/core/events.hpp"
#include "ratesynth/core/interactions.hpp"

namespace ratesynth {

/// One of a block's four tables.
struct BlockPart {
  bool is_events = false;
  bool is_held_out = false;
};

/// A view of rows or of events.
struct Entries {
  std::span<const int64_t> offsets;
  std::span<const int32_t> items;
  std::vector<ColumnView> columns = {};
  /// As in `Events`.
  std::span<const int64_t> owners = {};

  int64_t users() const { return std::ssize(offsets) - 1; }
  Range of(int64_t user) const { return {offsets[user], offsets[user + 1]}; }
};

/// Consecutive synthetic users, on their way from a sampler to a file or back.
struct UserBlock {
  int64_t first_user = 0;
  Buffer<int32_t> clusters;
  /// All of each user's interactions, or the training part when some are held out.
  Interactions rows;
  /// A row for each user when the dataset is split; otherwise no rows.
  Interactions held_out;
  /// With order, the events behind `rows`, and those after them that are held out. `held_out` has
  /// the items of the latter that `rows` lacks. Otherwise no users.
  Events events;
  Events held_out_events;
  /// A value for each user, in each of the schema's `user_columns`.
  Columns attributes;

  /// With a view for each of `columns`, which is empty where the part lacks it.
  Entries entries(BlockPart part, std::span<const ColumnSpec> columns) const;

  bool operator==(const UserBlock&) const = default;
};

using TakeBlock = std::function<void(const UserBlock&)>;

/// The attributes of a dataset's items, of which there may be too many to hold.
struct ItemTable {
  /// With their labels.
  std::vector<ColumnSpec> columns = {};
  /// A value for each of these items, whichever others are asked for.
  std::function<Columns(Range items)> rows = {};
};

struct InteractionCounts {
  int64_t training = 0;
  int64_t held_out = 0;
  int64_t training_events = 0;
  int64_t held_out_events = 0;

  int64_t of(BlockPart part) const {
    if (part.is_events) return part.is_held_out ? held_out_events : training_events;
    return part.is_held_out ? held_out : training;
  }
  void add(const UserBlock& block) {
    training += block.rows.size();
    held_out += block.held_out.size();
    training_events += block.events.size();
    held_out_events += block.held_out_events.size();
  }
};

/// Each user's training and held-out interactions as one row.
Interactions whole_rows(const UserBlock& block);
/// Each user's training events, then their held-out ones.
Events whole_events(const UserBlock& block);
/// Sets `rows` from `events`, and `held_out` from `held_out_events`. An item that comes more than
/// once has its highest rating.
void derive_rows(UserBlock& block);

}  // namespace ratesynth
