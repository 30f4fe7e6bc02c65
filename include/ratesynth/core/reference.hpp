#pragma once

#include <optional>

#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/events.hpp"
#include "ratesynth/core/interactions.hpp"
#include "ratesynth/core/vocabulary.hpp"

namespace ratesynth {

/// One rank's share of the real ratings. Users and items are numbered in the canonical order of
/// their ids, ranks hold consecutive ranges of users in rank order, and no user's row is empty.
struct Reference {
  Interactions rows;
  /// With `schema.order`, the same users and items as `rows`; otherwise no users.
  Events events;
  /// The number of the user in `rows.row(0)`.
  int64_t first_user = 0;
  /// A value for each of this rank's users, in each of `schema.user_columns`.
  Columns user_attributes;

  // The same on every rank.
  int64_t total_users = 0;
  int64_t total_interactions = 0;
  Schema schema;
  std::optional<double> threshold;
  Vocabulary item_ids;
  /// A value for each item, in each of `schema.item_columns`.
  Columns item_attributes;
};

/// Collective. Numbers each rank's rows after those of the ranks before it and fills in the totals.
Reference make_reference(Collective& ranks, Interactions rows, Vocabulary item_ids);

/// Collective. How many of these ranks' rows have each item. Each node holds it once.
LookupTable<int64_t> count_items(Collective& ranks, const Interactions& rows);

/// Collective. Numbers the items anew, in their order and without those that no rank's rows have.
/// Returns each item's new number, or that of the next if it is dropped, and then their count.
LookupTable<int32_t> drop_unused_items(Collective& ranks, Interactions& rows);

/// The first item of each of `parts` ranges, and then the number of items. The ranges have about
/// equally much work.
std::vector<int64_t> share_items(std::span<const int64_t> item_counts, int parts);

}  // namespace ratesynth
