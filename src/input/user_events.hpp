#pragma once

#include <cstdint>
#include <span>

#include "input/parsed_rows.hpp"
#include "input/user_rows.hpp"

namespace ratesynth::input {

/// A row that keeps its order, within its user's rows.
struct EventEntry {
  int64_t time;
  Place place;
  /// The item's number and, in the lowest bit, whether the threshold keeps the row.
  uint32_t item_and_kept;
  float rating;
};

/// Sorts each user's entries, which lie in the order of the ranks that read them, and makes the
/// events and rows of `users` from them. Its `item_ids` are set already.
void settle_events(std::span<EventEntry> entries, std::span<const int64_t> offsets,
                   const ReadOptions& options, UserRows& users, ReadSummary& counts);

}  // namespace ratesynth::input
