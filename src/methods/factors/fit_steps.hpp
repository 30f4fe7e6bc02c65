#pragma once

#include "methods/factors/tuning.hpp"
#include "ratesynth/core/node_rows.hpp"
#include "ratesynth/methods/factor_model.hpp"

// The steps of the fit, which fit.cpp takes in turn.
namespace ratesynth::methods::factors {

/// Collective. Every step before calibration. Records the clusters.
FactorModel fit_roughly(Collective& ranks, const Reference& reference,
                        std::span<const int64_t> item_counts, int32_t factor_count,
                        const model::FitOptions& options, model::Fit& so_far, Log& log);

struct Factorization {
  /// The same on every rank.
  Embeddings embeddings;
  /// `embeddings.factor_count()` for each of this rank's users. They never enter the model.
  std::vector<float> user_vectors;
};

/// Collective. Matrix factorization of users against embeddings: logistic for an item with its own
/// embedding, Poisson for a group. There are few enough embeddings to use the whole likelihood,
/// with no sampled negatives.
Factorization factorize(Collective& ranks, const Reference& reference,
                        std::span<const int64_t> item_counts, int32_t factor_count,
                        const model::FitOptions& options, Log& log);

struct RatingFit {
  /// The same on every rank. It has no cuts yet, and its noise is that of the level scores.
  RatingModel ratings;
  /// `rating_traits` for each of this rank's users. They never enter the model.
  std::vector<float> traits;
};

/// Collective.
RatingFit fit_ratings(Collective& ranks, const Reference& reference,
                      const Factorization& factorization, const Model& model, Log& log);

/// Collective. A Gaussian for each cluster over `traits`, `dimensions` of them for each row, given
/// the log of the degree. A cluster under `pool_size` shares one with its nearest neighbours,
/// by the first `factor_count` traits.
TraitGaussians fit_gaussians(Collective& ranks, const Interactions& rows,
                             std::span<const float> traits, int32_t dimensions,
                             int32_t factor_count, const cluster::Clustering& clustering,
                             int64_t pool_size = least_pool_size);

/// Collective. Sets the sharpness so that synthetic users have as much in common as real ones, and
/// the biases so that items are as popular.
void calibrate_choices(Collective& ranks, const Reference& reference,
                       const model::FitOptions& options, const model::Fit& so_far,
                       FactorModel& factor_model, Log& log);

/// Collective. The `leading_energy` of the sampler's users, over that of equally many real ones.
double energy_ratio(Collective& ranks, const Reference& reference, const Model& model,
                    model::ItemSampler& sampler);

// Which embedding each item is in. `user_vectors` has `factor_count` numbers for each of this
// rank's users, and `random` is the same on every rank.

/// The share of the interactions whose item would have an embedding of its own.
double head_share(std::span<const int64_t> item_counts, const model::Floor& floor);

/// Collective. For each embedding, the sum of its items' values, which all ranks have.
template <class Values>
std::vector<int64_t> embedding_sums(Collective& ranks, const Embeddings& embeddings,
                                    const Values& values) {
  std::vector<int64_t> sums(embeddings.size());
  for (auto [item, end] = even_share(std::ssize(values), ranks.size(), ranks.rank()); item < end;
       ++item)
    sums[embeddings.of_item[item]] += values[item];
  ranks.allreduce(sums, Reduction::sum);
  return sums;
}

/// Collective. Gives popular items an embedding each and groups the others by their users' vectors.
/// The vectors are zero, and the biases follow popularity.
Embeddings make_embeddings(Collective& ranks, const ItemUsers& item_users,
                           std::span<const float> user_vectors, int32_t factor_count,
                           std::span<const int64_t> item_counts, const model::Floor& floor,
                           RandomStream& random);

/// Collective. Draws each grouped item's group anew, by how likely its users are under each, given
/// the count that the model expects in each embedding. Drops groups that end up empty, and returns
/// the old number of each embedding that stays.
std::vector<int32_t> regroup(Collective& ranks, const ItemUsers& item_users,
                             std::span<const float> user_vectors,
                             std::span<const double> expected_counts, RandomStream& random,
                             Embeddings& embeddings);

}  // namespace ratesynth::methods::factors
