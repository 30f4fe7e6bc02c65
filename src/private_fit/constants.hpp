#pragma once

#include <array>
#include <cstdint>

// Every tuned number of the private fit. None bears on the guarantee. They were chosen on MovieLens
// 1M. `strength` is the noisy number of users times mu: their count over the least possible noise.
namespace ratesynth::private_fit {

// ---- Shares of the budget.

/// Naming items, without a public catalogue. The threshold falls only with its root.
constexpr double selection_share = 0.35;
constexpr double ratings_share = 0.2;
/// These two get `need / strength` of the budget, within bounds. Factors get what is left.
struct Share {
  double need;
  double least;
  double most;
};
constexpr Share degrees_share{30, 0.015, 0.2};
constexpr Share popularity_share{110, 0.08, 0.5};
/// With less, no factor would stand above the noise, and popularity gets it all.
constexpr double least_strength_for_factors = 200;
/// Of the budget for factors. Early rounds have a rough basis, so they get less.
constexpr std::array round_shares{0.08, 0.09, 0.11, 0.17, 0.22, 0.33};
constexpr double degree_slope_share = 0.005;

// ---- Factors.

/// Each further factor takes a part of every user's vector of length 1.
constexpr double root_strength_per_factor = 3;
/// Noise is drawn for each item and factor, so this bounds the time.
constexpr int64_t most_probed_items = 1 << 15;
/// In deviations of the noise: the popularity from which an item is probed, that at which it gets
/// half a vote, and that of the items which the first basis is random on.
constexpr double least_probed_popularity = 1;
constexpr double half_vote_popularity = 7;
constexpr double seed_popularity = 60;
constexpr int64_t least_seed_items = 60;
/// The deviation of the prior on how a user's factor rises with the log degree.
constexpr double likely_degree_slope = 0.2;
/// The squared mass, in variances of the noise, at which a usual factor is as strong as the noise.
constexpr double half_measured = 150;
/// Once one factor is stronger than any that noise would give, the others need this share of that.
/// Shrinking takes care of the weak ones.
constexpr double weak_factor_share = 0.3;
/// The weight of the prior that pulls an item's vector to zero, against that of its measurement.
constexpr double prior_pull = 0.25;
/// Shrunk vectors in a few factors make users less predictable than real ones. The sharpness makes
/// up for it: this much without noise, plus this much times the square of the share that
/// shrinking took.
constexpr double plain_sharpness = 1.23;
constexpr double sharpness_for_shrinkage = 1.6;

// ---- Matching trial users to the measurements.

/// Items with an embedding of their own, groups by vector, and groups by popularity: 1,024 in all.
constexpr int64_t most_head_items = 768;
constexpr int64_t most_item_groups = 248;
constexpr int plain_item_groups = 8;
/// Of the interactions, for an embedding of its own.
constexpr double least_head_share = 1.0 / 6000;
constexpr int64_t matching_interactions = 700'000;
/// Falling gains average out the trials' own noise.
constexpr std::array vector_gains{0.7, 0.7, 0.7, 0.7, 0.7, 0.5, 0.4, 0.3};
constexpr std::array popularity_gains{1.0, 1.0, 1.0, 0.6, 0.4, 0.3};

// ---- The catalogue.

/// A longer user counts as one of this many items in the histogram of degrees.
constexpr int32_t most_items_a_user = 1 << 16;
/// A catalogue's unnamed items are taken to have this share of the threshold's weight, on average.
constexpr double unnamed_item_weight = 1.0 / 6;

}  // namespace ratesynth::private_fit
