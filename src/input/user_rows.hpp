#pragma once

#include "input/parsed_rows.hpp"
#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/interactions.hpp"
#include "ratesynth/input/read_ratings.hpp"

namespace ratesynth::input {

struct UserRows {
  /// This rank's range of users, without repeats, dropped pairs or empty rows.
  Interactions rows;
  /// The same users, if order is kept.
  Events events;
  /// Every item that was read, kept or not.
  Vocabulary item_ids;
};

/// Collective. Brings each user's pairs together on one rank. Adds this rank's `rows`, `repeats`,
/// `dropped_pairs`, `dropped_users` and `events` to `counts`.
UserRows gather_user_rows(Collective& ranks, ParsedRows& parsed, const ReadOptions& options,
                          ReadSummary& counts);

}  // namespace ratesynth::input
