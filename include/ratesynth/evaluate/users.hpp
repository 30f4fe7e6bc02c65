#pragma once

#include <memory>
#include <optional>

#include "ratesynth/core/user_block.hpp"

namespace ratesynth::evaluate {

/// Nothing where it could not be measured.
using Figure = std::optional<double>;

/// 0 of nothing.
inline double share_of(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// What all the users of one dataset share.
struct Legend {
  /// With every label.
  Schema schema = {};
  /// By the number that an item has among the real users, or after them.
  Columns item_attributes = {};
};

/// Of a dataset whose item i, with its `variants`, gets the number `numbers[i]`. The first variant
/// stands for all, and the items have no attributes if there are too many variants to hold.
std::shared_ptr<const Legend> legend_of(Schema schema, const ItemTable& table,
                                        std::span<const int32_t> numbers, int32_t variants);

/// Real or synthetic users, in memory.
struct Users {
  Interactions rows;
  /// With order, those of the same users; otherwise no users.
  Events events = {};
  Columns attributes = {};
  std::shared_ptr<const Legend> legend = std::make_shared<Legend>();

  int64_t count() const { return rows.users(); }
  const Schema& schema() const { return legend->schema; }
  /// Appends those `users` of others, and takes their catalogue.
  void add(const Interactions& other_rows, const Events& other_events,
           const Columns& other_attributes, Range users);
  void add(const Users& other, Range users);

  bool operator==(const Users& other) const {
    return rows == other.rows && events == other.events && attributes == other.attributes;
  }
};

/// Appends the values that `from` has at these `places`.
void add_values(Columns& to, const Columns& from, std::span<const int32_t> places);

/// In the order that they have in `all`.
Users chosen_users(const Users& all, std::vector<int64_t> chosen);
Interactions rows_of(const Interactions& rows, std::span<const int64_t> users);

/// Rows from lists whose items are in any order. An item that comes again keeps its first rating.
Interactions as_sets(const Interactions& lists);

/// The same users over only the items that they have, in the same order. The legend no longer fits.
Users without_unused_items(Users users);

/// `users` with each item as `number_of` it, in a catalogue of `item_count`.
Users renumbered(Users users, int32_t item_count, const auto& number_of) {
  for (int32_t& item : users.rows.items) item = number_of(item);
  for (int32_t& item : users.events.items) item = number_of(item);
  users.rows.item_count = item_count;
  users.rows = as_sets(users.rows);
  return users;
}

}  // namespace ratesynth::evaluate
