#pragma once

#include "methods/latent/tastes.hpp"

namespace ratesynth::methods::latent {

/// Collective. How many users have each item.
std::vector<int64_t> count_items(Collective& ranks, const Interactions& rows);

/// A chunk of the catalogue, and for each of its items the sum of its users' vectors.
struct ItemSums {
  Range items;
  int32_t taste_factors = 0;
  /// `taste_factors` for each item, the same on every rank. The visitor may change them.
  std::vector<float> sums;
  /// The part of each of this rank's rows that lies in `items`.
  std::vector<std::span<const int32_t>> row_parts;

  float* of(int64_t item) { return &sums[(item - items.begin) * taste_factors]; }
};

/// Collective. Sums `vectors`, `taste_factors` numbers for each row, over the users of each item.
/// Visits the catalogue chunk by chunk, so that the memory does not grow with it.
void sum_by_item(Collective& ranks, const Interactions& rows, std::span<const float> vectors,
                 int32_t taste_factors, const std::function<void(ItemSums&)>& visit);

}  // namespace ratesynth::methods::latent
