#pragma once

#include "columns/attributes/trees.hpp"

// A user's items tell of their attributes, and an item's users of its own. Both are done alike: an
// owner has attributes and a row of partners. A partner's score says how its owners answer a
// contrast, and an owner's score is the mean of its partners'.
namespace ratesynth::columns {

constexpr int32_t score_count = 16;
constexpr int32_t most_attribute_levels = 255;
/// Trees learn from the users with so many interactions.
constexpr int64_t attribute_interactions = 2'000'000;
using ScoreRow = std::array<float, score_count>;

struct Scores {
  std::vector<ScoreRow> of_partners;
  /// Each from other owners only, so that it tells no more than it would of a stranger.
  std::vector<ScoreRow> of_owners;
};

/// A partner with fewer than `least_owners` scores 0.
Scores score_rows(const Interactions& rows, std::span<const Coding> codings, int64_t least_owners);

/// The items that some row has, in order. The rows get their positions among those.
std::vector<int32_t> keep_seen_items(Interactions& rows);

/// Some of `values` that cut them into bins of like size. Each is the highest of its bin.
std::vector<float> cuts_of(std::vector<float> values);
Feature binned(std::span<const float> values, std::span<const float> cuts);

}  // namespace ratesynth::columns
