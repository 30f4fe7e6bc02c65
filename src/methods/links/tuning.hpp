#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "methods/search.hpp"

// Every tuned number of the links method. docs/methods.md names the datasets they were chosen on.
namespace ratesynth::methods::links {

// ---- Counting.

/// A longer row is counted in random parts of at most this many items, which keeps the time linear.
constexpr int32_t most_basket_items = 256;
/// A popular item's heaviest links show in a sample of its users. An item gets its share of the
/// pairs that are counted in all and some for each of its users, within bounds for each user that a
/// link needs.
constexpr int64_t counted_pairs_for(int64_t users, int64_t items, int64_t min_support) {
  return std::clamp(2'000'000'000 / items + 8 * users, 1024 * min_support, 4096 * min_support);
}

// ---- The background.

/// A reference is dense if items with an embedding of their own have this share of its
/// interactions. Only then does a vector for each user tell much more than their cluster's.
constexpr double least_dense_head_share = 0.5;
/// A dense reference gets as many factors as leave this many of those interactions for each number
/// that is fitted. With fewer, user vectors would memorise their users.
constexpr double interactions_per_coordinate = 1.2;

/// Of a cluster's mean vector, which the penalty and the averaging have shortened.
constexpr double cluster_sharpness = 1.1;
/// Where embeddings outnumber users, groups remember whose items they hold. So a floor lowers the
/// sharpness, by this times the embeddings' share of both.
constexpr double protective_softening = 0.35;

// ---- The walk.

/// Even the best-linked item leaves room for the background, so that no walk is trapped.
constexpr double most_follow_chance = 0.95;
/// The chance of staying in the source's group rises with `follow` at this rate, up to the limit.
/// It stands for the pairs that have too few users for a link.
constexpr double stay_per_follow = 0.15;
constexpr double most_stay_chance = 0.25;
/// Links are followed in runs from one source, of about this share of the user's other items.
/// Longer chains of single links would drift out of a small topic.
constexpr double run_share = 0.25;

// ---- Calibration.

/// Of the factor from an item's linked share to its chance of following a link.
constexpr Search follow_search{.start = 2,
                               .least = 1.0 / 16,
                               .most = 16,
                               .stride = 2,
                               .tolerance = 0.02,
                               .most_interpolations = 3};
/// Recommenders with more neighbours gain a little more from links than the measure does.
constexpr double wanted_recall = 0.97;
/// Vectors of the users' own that give this much of the real recall get no links. Otherwise links
/// must lower the error by the margin, since they are slower and give more away.
constexpr double enough_unaided_recall = 0.85;
constexpr double tie_margin = 0.12;
/// A background that puts this many times the real energy into the leading directions is softened,
/// and its sharpness falls by this power of the excess.
constexpr double most_energy = 1.04;
constexpr double softening_power = 1.8;
/// A round of popularity draws the reference's number of interactions, within these bounds.
constexpr int64_t least_round_interactions = 400'000;
constexpr int64_t most_round_interactions = 16'000'000;
/// Before the search, at each of its trials, and after it.
constexpr int32_t first_rounds = 2;
constexpr int32_t rounds_per_trial = 2;
/// The last rounds are this many times larger, and their falling gains average out the noise.
constexpr int64_t last_round_scale = 2;
constexpr std::array<double, 3> last_gains{1.0, 0.7, 0.5};
/// An item's error is damped as if it were expected this many more times.
constexpr double prior_count = 2;
/// An item that is reached only from a few others cannot be corrected, so its boost needs a limit.
constexpr float most_boost = 16;

}  // namespace ratesynth::methods::links
