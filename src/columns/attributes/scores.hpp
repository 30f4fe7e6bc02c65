#pragma once

#include "columns/attributes/trees.hpp"

// A user's items tell of their attributes, and an item's users of its own. Both are done alike: an
// owner has attributes and a row of partners. Ridge regression of the owners' answers to a
// contrast gives each partner a score. An owner's is their sum, over the root of their number.
namespace ratesynth::columns {

constexpr int32_t score_count = 16;
constexpr int32_t most_attribute_levels = 255;
/// Trees learn from the users with so many interactions.
constexpr int64_t attribute_interactions = 2'000'000;
using ScoreRow = std::array<float, score_count>;

struct Scores {
  std::vector<ScoreRow> of_partners;
  /// They tell of the answers about as much as the true scores would.
  std::vector<ScoreRow> of_owners;
  /// Weaker, since no owner's own answers have a part in theirs.
  std::vector<ScoreRow> held_out;
};

/// Partners from `first_unused` on score 0, as do those with fewer than `least_owners`.
Scores score_rows(const Interactions& rows, std::span<const Coding> codings, int64_t first_unused,
                  int64_t least_owners);

/// The items that some row has, in order. The rows get their positions among those.
std::vector<int32_t> keep_seen_items(Interactions& rows);

/// Some of `values` that cut them into bins of like size. Each is the highest of its bin.
std::vector<float> cuts_of(std::vector<float> values);
Feature binned(std::span<const float> values, std::span<const float> cuts);

}  // namespace ratesynth::columns
