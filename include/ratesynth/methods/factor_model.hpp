#pragma once

#include "ratesynth/methods/factor_format.hpp"
#include "ratesynth/model/method.hpp"

// What the latent and the links method share.
namespace ratesynth::methods::factors {

using model::Fields;
using model::Model;

/// Popular items, the head, have an embedding each. The others, the tail, are in groups that share
/// one. A user with the vector z scores embedding e at `biases[e] + sharpness * z . vectors[e]`:
/// log-odds for an item, a log-rate for a group. Sharpness is an inverse temperature.
struct Embeddings {
  /// The first embeddings hold one item each, in the order of the items.
  int64_t head = 0;
  LookupTable<int32_t> of_item;
  /// Real users of each item. They weigh the items within a group.
  LookupTable<uint32_t> item_counts;
  std::vector<float> biases;
  /// `factor_count()` for each embedding.
  std::vector<float> vectors;

  int32_t size() const { return static_cast<int32_t>(biases.size()); }
  int32_t factor_count() const { return static_cast<int32_t>(vectors.size() / biases.size()); }

  void list(Fields& add) {
    add("head", head);
    add("slot_of_item", of_item);
    add("item_counts", item_counts);
    add("biases", biases);
    add("vectors", vectors);
  }
};

/// A Gaussian for each cluster over a user's traits: their vector, then any `rating_traits`.
/// traits = intercept + slope * log(degree) + root * (standard normals).
struct TraitGaussians {
  int64_t dimensions = 0;
  std::vector<float> intercepts;
  std::vector<float> slopes;
  /// Lower triangular square matrices, column by column.
  std::vector<float> roots;

  void list(Fields& add) {
    add("dimensions", dimensions);
    add("intercepts", intercepts);
    add("slopes", slopes);
    add("roots", roots);
  }
};

/// score = leniency + quality + affinity * (user vector . item vector) + (rating factors . factors)
///         + noise * spread * (a random number of variance 1), in standard deviations of a rating.
/// Leniency is the user's bias and quality the item's. Empty for binary data.
struct RatingModel {
  /// For each item.
  LookupTable<float> qualities;
  /// `rating_factors` for each embedding.
  std::vector<float> factors;
  double affinity = 0;
  double noise = 0;
  /// The first score bin of each level of the rating scale but the lowest.
  std::vector<int32_t> cuts;

  bool operator==(const RatingModel&) const = default;

  void list(Fields& add) {
    add("qualities", qualities);
    add("factors", factors);
    add("affinity", affinity);
    add("noise", noise);
    add("cuts", cuts);
  }
};

/// Each cluster as a distribution over user vectors. docs/methods.md describes the method.
struct FactorModel final : model::ItemModel {
  Embeddings embeddings;
  TraitGaussians traits;
  double sharpness = 1;
  RatingModel ratings;

  void list(Fields& add) override {
    add("slots", embeddings);
    add("traits", traits);
    add("sharpness", sharpness);
    add("ratings", ratings);
  }
  void validate(const Model& model) const override;
  std::unique_ptr<model::ItemSampler> make_sampler(const Model& model, uint64_t seed,
                                                   const NodeTables& node) const override;
  std::vector<int64_t> item_users(const Model& /*model*/) const override {
    return {embeddings.item_counts.begin(), embeddings.item_counts.end()};
  }
  int32_t user_factors() const override { return embeddings.factor_count(); }
};

class Sampler : public model::ItemSampler {
 public:
  /// Takes up a change to the item model' biases or sharpness.
  virtual void retune() = 0;
  /// Gives values to rows that something else has filled. The sampler was made with levels.
  virtual void rate(UserBlock& block) = 0;
};

/// Keeps a reference to the factor model, and builds its tables through `node`. `levels` are the
/// values of ratings, or empty for binary rows.
std::unique_ptr<Sampler> sampler_of(const FactorModel& factor_model, std::span<const float> levels,
                                    uint64_t seed, const NodeTables& node = {});

/// Each level's mid-rank among the ratings, scaled to mean 0 and variance 1. Fitting these and not
/// the values keeps a few huge play counts from deciding everything.
std::vector<float> level_scores(const model::RatingScale& scale);

using SamplerMaker = std::function<std::unique_ptr<model::ItemSampler>(
    std::span<const float> levels, uint64_t seed)>;

/// Collective. Sets the cuts so that synthetic ratings have the real histogram, and the noise so
/// that they follow the rest of the score as closely as real ones do. `make_sampler` reads
/// `ratings`.
void calibrate_ratings(Collective& ranks, const Model& model, RatingModel& ratings,
                       const SamplerMaker& make_sampler);

}  // namespace ratesynth::methods::factors
