#include <cmath>

#include "ratesynth/methods/factor_model.hpp"

namespace ratesynth::methods::factors {
namespace {

/// Far past what a fit gives, and small enough that no sum in the sampler overflows.
constexpr float number_limit = 1e6;

bool has_numbers(std::span<const float> values, int64_t count, float limit = number_limit) {
  return std::ssize(values) == count &&
         std::ranges::all_of(values, [&](float value) { return std::abs(value) <= limit; });
}

void validate_embeddings(const Embeddings& embeddings, int32_t items) {
  const int64_t size = std::ssize(embeddings.biases);
  require(0 < size && size <= max_embeddings && 0 <= embeddings.head && embeddings.head <= size,
          "the number of embeddings is impossible");
  const int32_t factor_count = embeddings.factor_count();
  require(0 < factor_count && factor_count <= most_factors && factor_count % usual_factors == 0 &&
              has_numbers(embeddings.biases, size, bias_limit) &&
              has_numbers(embeddings.vectors, size * factor_count),
          "the embeddings' biases or vectors are missing or out of range");
  require(std::ssize(embeddings.of_item) == items && std::ssize(embeddings.item_counts) == items,
          "the items' embeddings or counts do not match the items");

  std::vector<bool> used(size);
  int32_t next_in_head = 0;
  for (const int32_t embedding : embeddings.of_item) {
    require(0 <= embedding && embedding < size, "an item is in an embedding that does not exist");
    require(embedding >= embeddings.head || embedding == next_in_head++,
            "the head's embeddings are out of order");
    used[embedding] = true;
  }
  require(std::ranges::count(used, false) == 0, "an embedding holds no item");
}

void validate_ratings(const FactorModel& factor_model, const Model& model) {
  const RatingModel& ratings = factor_model.ratings;
  if (!model.has_ratings()) {
    require(ratings == RatingModel{}, "there are rating factors but no rating scale");
    return;
  }
  require(has_numbers(ratings.qualities, model.items()) &&
              has_numbers(ratings.factors, factor_model.embeddings.size() * rating_factors) &&
              std::abs(ratings.affinity) <= number_limit && std::abs(ratings.noise) <= number_limit,
          "the rating factors are missing or out of range");
  const auto& cuts = ratings.cuts;
  require(cuts.size() + 1 == model.rating_scale.levels.size() && std::ranges::is_sorted(cuts) &&
              (cuts.empty() || (cuts.front() >= 0 && cuts.back() <= score_bins)),
          "the cuts between rating levels do not match the rating scale");
}

}  // namespace

void FactorModel::validate(const Model& model) const {
  validate_embeddings(embeddings, model.items());

  const int64_t dimensions = embeddings.factor_count() + (model.has_ratings() ? rating_traits : 0);
  const int64_t count = model.clusters() * dimensions;
  require(traits.dimensions == dimensions && has_numbers(traits.intercepts, count) &&
              has_numbers(traits.slopes, count) && has_numbers(traits.roots, count * dimensions),
          "the clusters' Gaussians are missing or out of range");
  require(least_sharpness <= sharpness && sharpness <= most_sharpness,
          "the sharpness is out of range");
  validate_ratings(*this, model);
}

}  // namespace ratesynth::methods::factors
