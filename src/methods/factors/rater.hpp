#pragma once

#include "methods/factors/sampler_kernels.hpp"
#include "ratesynth/methods/factor_model.hpp"

namespace ratesynth::methods::factors {

/// A score of 0 falls in the middle bin, and the bins reach 8 standard deviations either way.
constexpr float bins_per_deviation = score_bins / 16.0F;

/// The sampler's column for an embedding.
inline int32_t column_of(const Embeddings& embeddings, int32_t embedding) {
  return embedding < embeddings.head
             ? embedding
             : static_cast<int32_t>(embedding - embeddings.head + padded_keys(embeddings.head));
}

/// Gives the items of a synthetic user their values.
class Rater {
 public:
  Rater(const FactorModel& factor_model, std::span<const float> levels, int32_t columns,
        const NodeTables& node);

  /// `traits` are the user's `rating_traits`, and `affinities` their row from `score_columns`.
  /// Touches items and values up to the padded length.
  void rate(const float* traits, const int16_t* affinities, NoiseKey noise_key,
            std::span<const int32_t> items, float* values);

 private:
  const FactorModel& factor_model_;
  int32_t columns_;
  LookupTable<ItemTerms> items_;
  LookupTable<float> factors_;
  std::vector<float> value_of_bin_;
  LookupTable<float> sums_;
};

}  // namespace ratesynth::methods::factors
