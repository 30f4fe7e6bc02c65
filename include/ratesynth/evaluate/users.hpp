#pragma once

#include <optional>

#include "ratesynth/core/events.hpp"
#include "ratesynth/core/interactions.hpp"

namespace ratesynth::evaluate {

/// Nothing where it could not be measured.
using Figure = std::optional<double>;

/// 0 of nothing.
inline double share_of(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// Real or synthetic users, in memory.
struct Users {
  Interactions rows;
  /// With order, those of the same users; otherwise no users.
  Events events = {};

  int64_t count() const { return rows.users(); }
  /// Appends those `users` of others, and takes their catalogue.
  void add(const Interactions& other_rows, const Events& other_events, Range users);
  void add(const Users& other, Range users) { add(other.rows, other.events, users); }

  bool operator==(const Users&) const = default;
};

/// In the order that they have in `all`.
Users chosen_users(const Users& all, std::vector<int64_t> chosen);
Interactions rows_of(const Interactions& rows, std::span<const int64_t> users);

/// Rows from lists whose items are in any order. An item that comes again keeps its first rating.
Interactions as_sets(const Interactions& lists);

/// The same users over only the items that they have, in the same order.
Users without_unused_items(Users users);

/// `users` with each item as `number_of` it, in a catalogue of `item_count`.
Users renumbered(Users users, int32_t item_count, const auto& number_of) {
  for (int32_t& item : users.rows.items) item = number_of(item);
  for (int32_t& item : users.events.items) item = number_of(item);
  users.rows.item_count = item_count;
  return {as_sets(users.rows), std::move(users.events)};
}

}  // namespace ratesynth::evaluate
