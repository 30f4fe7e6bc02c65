#pragma once

#include "ratesynth/core/random.hpp"
#include "ratesynth/evaluate/distributions.hpp"
#include "ratesynth/recommend/rating_predictor.hpp"

// The protocol of Anand and Bharadwaj (2011).

namespace ratesynth::evaluate {

/// Keys and titles.
inline constexpr std::array<std::pair<const char*, const char*>, 11> rating_predictors{
    {{"user_mean", "User mean"},
     {"item_mean", "Item mean"},
     {"biased_mf", "Biased MF"},
     {"fixed_half", "Alpha 0.5"},
     {"fixed_best", "Best alpha"},
     {"os", "OS"},
     {"uss", "USS"},
     {"lgr", "LGR"},
     {"uis1", "UIS1"},
     {"uis2", "UIS2"},
     {"ums", "UMS"}}};
inline constexpr std::array<int32_t, 4> given_counts{10, 15, 20, 25};

struct RatingErrors {
  double mae = 0;
  double rmse = 0;
};

/// Each user's errors on their row of `hidden`, averaged over the users. No row is empty.
RatingErrors score_predictor(const recommend::RatingPredictor& predictor,
                             const Interactions& hidden);

struct RatingTrial {
  recommend::KnownRatings known;
  /// The other ratings of each user of `known.given`.
  Interactions hidden;
};

/// Draws 300 users, or all, and makes a third of them active. Those with more than `given` ratings
/// reveal that many and the others are left out. One seed draws the same users for every `given`.
RatingTrial draw_trial(const Interactions& rows, int32_t given, uint64_t seed);

struct RatingProtocol {
  /// For continuous scales, as the paper does with Jester.
  bool round_to_whole = false;
  double similarity_threshold = 0;
  uint64_t seed = default_seed;
  int32_t samples = 10;
};

/// Empty where no active user had more ratings than are given.
using ErrorsByPredictor = std::vector<RatingErrors>;

/// The means over the samples for each of `given_counts`, and last the mean of those. `rows` has
/// values and no empty row.
std::vector<ErrorsByPredictor> run_rating_protocol(Interactions rows,
                                                   const RatingProtocol& protocol);

struct RatingBins {
  /// A bin for each value of a scale that has at most 20; otherwise 20 of equal width.
  Values centres;
  /// The scale is fine enough, and wide enough, to be rounded as Jester is.
  bool wants_rounding = false;
};

RatingBins rating_bins(std::span<const float> real_ratings);

}  // namespace ratesynth::evaluate
