#pragma once

#include "methods/latent/tastes.hpp"

// The steps of the fit, which fit.cpp takes in turn.
namespace ratesynth::methods::latent {

struct RoughFit {
  Tastes tastes;
  /// For each of this rank's users.
  std::vector<int32_t> cluster_of;
};

/// Collective. Every step before calibration. Records the clusters in `model`.
RoughFit fit_roughly(Collective& ranks, const Reference& reference, int32_t taste_factors,
                     const model::FitOptions& options, Model& model, Log& log);

struct Factors {
  /// The same on every rank.
  Embeddings embeddings;
  /// `embeddings.taste_factors()` for each of this rank's users. They never enter the model.
  std::vector<float> tastes;
};

/// Collective. Matrix factorization of users against embeddings: logistic for an item with its own
/// embedding, Poisson for a group. There are few enough embeddings to use the whole likelihood,
/// with no sampled negatives.
Factors factorize(Collective& ranks, const Reference& reference, int32_t taste_factors,
                  uint64_t seed, Log& log);

/// Each level's mid-rank among the ratings, scaled to mean 0 and variance 1. Fitting these and not
/// the values keeps a few huge play counts from deciding everything.
std::vector<float> level_scores(const model::RatingScale& scale);

struct RatingFit {
  /// The same on every rank. It has no cuts yet, and its noise is that of the level scores.
  RatingModel ratings;
  /// `rating_traits` for each of this rank's users. They never enter the model.
  std::vector<float> traits;
};

/// Collective.
RatingFit fit_ratings(Collective& ranks, const Reference& reference, const Factors& factors,
                      const Model& model, Log& log);

using SamplerMaker = std::function<std::unique_ptr<model::ItemSampler>(
    std::span<const float> levels, uint64_t seed)>;

/// Collective. Sets the cuts so that synthetic ratings have the real histogram, and the noise so
/// that they follow the rest of the score as closely as real ones do. `make_sampler` reads
/// `ratings`.
void calibrate_ratings(Collective& ranks, const Model& model, RatingModel& ratings,
                       const SamplerMaker& make_sampler);

/// Collective. A Gaussian for each cluster over `traits`, `dimensions` of them for each row, given
/// the log of the degree. A cluster under `least_pool_size` shares one with its nearest neighbours,
/// by the first `taste_factors` traits.
TraitGaussians fit_gaussians(Collective& ranks, const Interactions& rows,
                             std::span<const float> traits, int32_t dimensions,
                             int32_t taste_factors, const cluster::Clustering& clustering);

/// Collective. Sets the sharpness so that synthetic users have as much in common as real ones, and
/// the biases so that items are as popular. `model` has its clusters, and `cluster_of` is that of
/// each of this rank's users.
void calibrate_choices(Collective& ranks, const Reference& reference,
                       std::span<const int32_t> cluster_of, const Model& model, Tastes& tastes,
                       Log& log);

// Which embedding each item is in. `tastes` has `taste_factors` numbers for each of the rows, and
// `random` is the same on every rank.

/// The share of the interactions whose item would have an embedding of its own.
double head_share(std::span<const int64_t> item_counts);

/// Real interactions in each embedding.
std::vector<int64_t> embedding_counts(const Embeddings& embeddings);

/// Collective. Gives popular items an embedding each and groups the others by their users' tastes.
/// The vectors are zero, and the biases follow popularity.
Embeddings make_embeddings(Collective& ranks, const Interactions& rows,
                           std::span<const float> tastes, int32_t taste_factors,
                           std::span<const int64_t> item_counts, RandomStream& random);

/// Collective. Draws each grouped item's group anew, by how likely its users are under each, given
/// the count that the model expects in each embedding. Drops groups that end up empty, and returns
/// the old number of each embedding that stays.
std::vector<int32_t> regroup(Collective& ranks, const Interactions& rows,
                             std::span<const float> tastes, std::span<const double> expected_counts,
                             RandomStream& random, Embeddings& embeddings);

}  // namespace ratesynth::methods::latent
