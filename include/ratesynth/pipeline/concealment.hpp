#pragma once

#include "ratesynth/core/log.hpp"
#include "ratesynth/core/reference.hpp"

// What is kept from a method, so that no model can reveal it. docs/privacy.md describes it.
namespace ratesynth::pipeline {

struct Concealment {
  bool hide_ids = false;
  int64_t min_item_users = 1;
};

/// What the reference no longer holds.
struct Concealed {
  /// With `hide_ids`, those of the reference's items in their new order.
  Vocabulary real_ids;
  /// As `Model::left_out_items`.
  std::vector<int64_t> left_out_items;
};

/// Collective. Drops the rare items and the users who have no others, and then gives the items new
/// ids and a new order. Those depend on who has each item, and not on what it was called.
Concealed conceal(Collective& ranks, const Concealment& concealment, Reference& reference,
                  Log& log);

/// CSV text with a row for each item: its number, its hidden id and its real one.
std::string id_mapping(const Vocabulary& hidden_ids, const Vocabulary& real_ids);

}  // namespace ratesynth::pipeline
