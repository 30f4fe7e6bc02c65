#include "methods/factors/rater.hpp"

#include <numbers>

namespace ratesynth::methods::factors {

Rater::Rater(const FactorModel& factor_model, std::span<const float> levels, int32_t columns,
             const NodeTables& node)
    : factor_model_(factor_model),
      columns_(columns),
      factors_(rating_factors * columns),
      sums_(columns) {
  const RatingModel& ratings = factor_model.ratings;
  items_ = node.build([&] {
    LookupTable<ItemTerms> terms(ratings.qualities.size());
    for (size_t item = 0; item < terms.size(); ++item) {
      terms[item] = {column_of(factor_model.embeddings, factor_model.embeddings.of_item[item]),
                     ratings.qualities[item] * bins_per_deviation};
    }
    return terms;
  });
  for (int32_t embedding = 0; embedding < factor_model.embeddings.size(); ++embedding) {
    for (int32_t factor = 0; factor < rating_factors; ++factor) {
      factors_[factor * columns + column_of(factor_model.embeddings, embedding)] =
          ratings.factors[embedding * rating_factors + factor] * bins_per_deviation;
    }
  }
  for (size_t level = 0; level < ratings.cuts.size(); ++level) {
    value_of_bin_.resize(ratings.cuts[level], levels[level]);
  }
  value_of_bin_.resize(score_bins, levels.back());
}

void Rater::rate(const float* traits, const int16_t* affinities, NoiseKey noise_key,
                 std::span<const int32_t> items, float* values) {
  const double affinity_unit = factor_model_.sharpness * std::numbers::log2e * product_octave;
  // (1 + x / 64)^64 is near enough to e^x, and much quicker.
  double spread = 1 + std::clamp(traits[rating_factors + 1], -3.0F, 3.0F) / 64;
  for (int32_t squaring = 0; squaring < 6; ++squaring) spread *= spread;
  rate_items(
      {.items = items_.data(),
       .factors = factors_.data(),
       .columns = columns_,
       .value_of_bin = value_of_bin_.data(),
       .affinities = affinities,
       .sums = sums_.data(),
       .affinity_weight =
           static_cast<float>(factor_model_.ratings.affinity * bins_per_deviation / affinity_unit),
       .user_factors = traits,
       .leniency = traits[rating_factors] * bins_per_deviation + score_bins / 2.0F,
       .spread = static_cast<float>(factor_model_.ratings.noise * spread * bins_per_deviation),
       .noise_key = noise_key},
      items, values);
}

}  // namespace ratesynth::methods::factors
