#pragma once

#include "methods/paper/cluster_histograms.hpp"
#include "ratesynth/core/random.hpp"
#include "ratesynth/sampling/alias_table.hpp"

namespace ratesynth::methods::paper {

/// One cluster's item histogram, laid out so that a draw is 32 bits to an outcome, and an outcome
/// to an item.
///
/// Where that takes little room the outcomes are an urn, with each item as often as the cluster has
/// it, and a draw costs one load. Otherwise each item has one outcome, picked through an alias
/// table. Both are exact: the bit patterns that are left over go to a last outcome, which holds no
/// item and means "draw again".
struct ClusterTable {
  ClusterTable() = default;
  ClusterTable(const Model& model, const ClusterHistograms& histograms, int32_t cluster);

  /// The cluster's items, and how many of its users have each.
  std::span<const int32_t> support;
  std::span<const uint32_t> weights;
  /// Up to this many draws will most likely all differ.
  int32_t likely_distinct_draws = 0;

  std::optional<sampling::AliasTable> alias;
  /// The last outcome, whose entry is the size of the catalogue.
  uint32_t rejected_outcome = 0;
  /// 2^32 modulo the size of the urn.
  uint32_t spare_patterns = 0;
  /// The narrow one if the catalogue allows, as twice as much of it stays in cache. It has a spare
  /// entry at its end, so that it can be read 32 bits at a time. A cluster with much of a large
  /// catalogue has neither: its outcomes are the items themselves, which saves a cache miss.
  LookupTable<uint16_t> narrow_items;
  LookupTable<uint32_t> wide_items;

  /// All but what points into the model.
  void list(TableList& add) {
    add(likely_distinct_draws, alias, rejected_outcome, spare_patterns, narrow_items, wide_items);
  }
};

/// Completes a sample without replacement, of which `items` holds the first `drawn`, in time linear
/// in the support however skewed the weights are.
void complete_by_race(const ClusterTable& table, RandomStream random, std::span<uint32_t> items,
                      int32_t drawn);

}  // namespace ratesynth::methods::paper
