#pragma once

#include "methods/paper/cluster_histograms.hpp"

namespace ratesynth::methods::paper {

/// An urn of one cluster's ratings for each of its items.
struct RatingTable {
  RatingTable() = default;
  RatingTable(const Model& model, const ClusterHistograms& histograms, int32_t cluster);

  /// Finds an item's place among the cluster's, at two bits for each item of the catalogue. A
  /// cluster with much of the catalogue has no groups: an item's place is its index.
  struct ItemGroup {
    uint32_t present = 0;
    uint32_t present_before = 0;
  };
  LookupTable<ItemGroup> groups;
  /// The ratings given to the item at place p are those from `first[p]` to `first[p + 1]`.
  LookupTable<uint32_t> first{0};
  /// Where both fit, an entry of `first` is shifted up, with its number of ratings in this many low
  /// bits, which saves a load. Otherwise 0.
  int count_bits = 0;

  /// The urns, as places on the scale. They are small, since cache misses are most of the cost: on
  /// a scale of up to 16 levels they are in `nibbles`, eight to a word, and otherwise in `levels`.
  LookupTable<uint32_t> nibbles;
  LookupTable<uint16_t> levels;
  std::span<const float> scale;

  /// A cluster of one user has nothing to draw: these are that user's ratings. Otherwise empty.
  LookupTable<float> sole_row;

  /// All but what points into the model.
  void list(TableList& add) { add(groups, first, count_bits, nibbles, levels, sole_row); }
};

}  // namespace ratesynth::methods::paper
