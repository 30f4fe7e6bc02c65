#pragma once

#include "ratesynth/core/events.hpp"
#include "ratesynth/core/interactions.hpp"

namespace ratesynth::evaluate {

/// Real or synthetic users, in memory.
struct Users {
  Interactions rows;
  /// With order, those of the same users; otherwise no users.
  Events events = {};

  int64_t count() const { return rows.users(); }
  Timeline timeline() const {
    return {events.users() > 0, !events.times().empty(), events.size() > rows.size()};
  }
  /// Appends those `users` of others, and takes their catalogue.
  void add(const Interactions& other_rows, const Events& other_events, Range users);
  void add(const Users& other, Range users) { add(other.rows, other.events, users); }

  bool operator==(const Users&) const = default;
};

Users chosen_users(const Users& all, std::span<const int64_t> chosen);

/// The same users over only the items that they have, in the same order.
Users without_unused_items(Users users);

/// `users` with item i as `numbers[i / variants]`, in a catalogue of `item_count`. A row with two
/// variants of one item keeps the first, and users without items are dropped.
Users renumbered(const Users& users, const std::vector<int32_t>& numbers, int32_t variants,
                 int32_t item_count);

}  // namespace ratesynth::evaluate
