#pragma once

#include <algorithm>
#include <array>

#include "methods/search.hpp"
#include "ratesynth/methods/factor_format.hpp"

// Every tuned number of a factor model's fit. docs/methods.md names the datasets they were chosen
// on.
namespace ratesynth::methods::factors {

// ---- Which items have an embedding of their own.

/// This leaves a quarter of the embeddings for the tail.
constexpr int32_t max_head = 768;
/// An item needs an embedding's even share of the interactions, divided by this.
constexpr int64_t head_share_divisor = 6;
/// With fewer users, an embedding would be little more than one user's vector.
constexpr int64_t least_head_count = 12;
constexpr int64_t least_mean_group_count = 40;
/// Of a group's first vector: long enough that an item seldom starts among unlike users.
constexpr double seed_length = 16;

// ---- Factorization.

/// The singular vectors are only a start, and a measure that is taken alike of both sides.
constexpr int32_t subspace_steps = 10;
/// Passes of Adam. Its rate falls evenly by the share `rate_decay`, so that the last ones settle.
constexpr int32_t adam_steps = 48;
constexpr double first_rate = 0.1;
constexpr double rate_decay = 0.9;
/// A short memory suits gradients that are exact.
constexpr float adam_mean_decay = 0.8F;
constexpr float adam_square_decay = 0.95F;
/// Embeddings need a few steps to follow their new items.
constexpr int32_t steps_between_regroupings = 6;
/// The L2 penalty, over the largest singular value that noise alone would give the residuals. Less
/// lets user vectors memorise their users, and more erases the weaker factors.
constexpr double penalty_over_noise = 0.16;

/// One user's residual moves an embedding as if it were at most this share of the mean degree,
/// which leaves a float room for exact sums.
constexpr double most_residual_share = 1.0 / 3;
constexpr double least_residual_limit = 4;

/// So many users give gradients that are all but exact.
constexpr int64_t least_users_in_a_step = 32'000;
/// A reference with several times as many lets them take turns, each once between two regroupings
/// or more often. It also gets fewer subspace steps and K-means iterations.
constexpr int32_t turns_of(int64_t users) {
  return static_cast<int32_t>(
      std::clamp<int64_t>(users / least_users_in_a_step, 1, steps_between_regroupings));
}

// ---- Clusters and their Gaussians.

/// About two users for each dimension of a Gaussian, within bounds that keep K-means quick.
constexpr int64_t users_per_cluster = 30;
constexpr int64_t least_clusters = 10;
constexpr int64_t most_clusters = 500;
/// The Gaussians overlap, so the last few users to change sides make no difference.
constexpr int32_t most_kmeans_iterations = 40;
/// This makes the log degree vary about as much as one factor does.
constexpr double degree_weight = 0.5;
/// No Gaussian describes fewer users than this, unless the whole reference has fewer.
constexpr int64_t least_pool_size = 10;
/// A few users span only a flat slice, which would give them away and cramp the user vectors drawn.
/// So each covariance is shrunk towards the common one, as if this many more users had had that.
constexpr double prior_users = 4;

// ---- Calibration.

/// The real users that trials are compared with.
constexpr double most_sampled_users = 20'000;
constexpr double most_sampled_interactions = 1'000'000;
constexpr double least_sampled_users = 500;
/// A small sample is drawn up to this often, towards this many interactions, to lower the noise.
constexpr int64_t most_sample_copies = 4;
constexpr int64_t compared_interactions = 300'000;
/// Counting this many overlaps of two users takes a few hundredths of a second.
constexpr int64_t most_overlaps = 12'000'000;

/// A round moves the biases by `gain` times the error in a trial of that many interactions.
struct BiasRound {
  int64_t interactions;
  double gain;
};
/// Rough at each sharpness tried, and fine at the last. Falling gains average out the noise.
constexpr std::array<BiasRound, 4> rough_bias_rounds{
    {{400'000, 1}, {400'000, 1}, {400'000, 1}, {1'000'000, 0.8}}};
constexpr std::array<BiasRound, 4> fine_bias_rounds{
    {{500'000, 1}, {1'000'000, 1}, {1'500'000, 0.7}, {2'000'000, 0.5}}};

/// The search minimises log(energy ratio) + this * log(shared-pair ratio)^3. The cube is nothing
/// while the pairs are within a tenth, and decides once they are far off. That happens on very
/// sparse data, where the energy is mostly noise and hardly moves with the sharpness.
constexpr double shared_pairs_weight = 16;
/// The stride spans the allowed sharpness within the search's trials. It stops
/// at an error about as small as a trial's noise.
constexpr Search sharpness_search{.start = 1,
                                  .least = least_sharpness,
                                  .most = most_sharpness,
                                  .stride = 1.25,
                                  .tolerance = 0.0015,
                                  .most_interpolations = 3};
/// The energy that real users spread over many weak directions, synthetic ones put into a few
/// factors, where it is easier to learn. So they need a little less than an exact match.
constexpr double sharpness_shrinkage(int32_t factors) { return 1 - 0.05 * usual_factors / factors; }

// ---- Ratings, in standard deviations of a rating.

/// Enough for the Gibbs sampler to forget the variances it starts from, which are those below.
constexpr int32_t gibbs_sweeps = 24;
constexpr double first_noise_variance = 0.5;
constexpr double first_bias_variance = 0.2;
constexpr double first_factor_variance = 0.05;
/// One number fitted to all ratings needs only a weak prior.
constexpr double affinity_variance = 0.1;
/// With fewer raters, an item's best-fitting quality would be a copy of their ratings.
constexpr double least_raters = 10;
/// A user's spread is shrunk towards the common one, as if they had this many more ratings.
constexpr double prior_ratings = 4;
/// Enough to place the cuts of rare levels.
constexpr int64_t rating_trial_interactions = 3'000'000;
/// The factor on the fitted noise is sought between these, to half a percent.
constexpr float least_noise_gain = 0.25F;
constexpr float most_noise_gain = 1.5F;
constexpr int32_t noise_gain_halvings = 8;

}  // namespace ratesynth::methods::factors
