#pragma once

#include "ratesynth/core/log.hpp"
#include "ratesynth/core/reference.hpp"
#include "ratesynth/model/floor.hpp"

// What is kept from a method, so that no model can reveal it. docs/privacy.md describes it.
namespace ratesynth::privacy {

constexpr int64_t default_min_users = 5;

struct Options {
  /// 1 turns the floor off.
  int64_t min_users = default_min_users;
  bool hide_ids = false;
  int64_t min_item_users = 1;
};

/// What the reference no longer holds.
struct Protection {
  /// For `FitOptions`.
  model::Floor floor;
  /// Those of the reference's items in their new order, or none if no id has changed.
  Vocabulary real_ids;
  // As the `Model` has them.
  std::vector<int64_t> left_out_items;
  int64_t left_out_users = 0;
};

/// So that the users behind the earliest times need not be those behind the latest.
constexpr int64_t least_users_to_protect(int64_t min_users) {
  return min_users > 1 ? 4 * min_users : 1;
}

/// Leaves out the columns whose name or cells show that they tell who somebody is.
void leave_out_personal_columns(Reference& reference, Log& log);

/// Collective. Leaves out what `min_item_users` says, bounds the extremes, and gives anonymous ids
/// to the rare items, which it moves to the end. The result depends on who has each item, and not
/// on what the item was called, on the seed or on the ranks.
Protection protect(Collective& ranks, const Options& options, Reference& reference, Log& log);

}  // namespace ratesynth::privacy
