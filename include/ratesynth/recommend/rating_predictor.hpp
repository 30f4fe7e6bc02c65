#pragma once

#include "ratesynth/core/interactions.hpp"

namespace ratesynth::recommend {

/// What a rating predictor may know. Both matrices have values and the same catalogue, and neither
/// is without users or has an empty row.
struct KnownRatings {
  /// All the ratings of the training users.
  Interactions training;
  /// The given ratings of the active users, whose other ratings are to be predicted.
  Interactions given;
};

/// It may keep a reference to what it was made from, and serves one thread.
class RatingPredictor {
 public:
  virtual ~RatingPredictor() = default;
  /// For a row of `KnownRatings::given` and any item. It lies within the range of known ratings.
  virtual double predict(int64_t active_user, int32_t item) = 0;
};

std::unique_ptr<RatingPredictor> train_user_mean(const KnownRatings& known);
/// An item that nobody rated gets the mean of all ratings.
std::unique_ptr<RatingPredictor> train_item_mean(const KnownRatings& known);
/// Mean, user bias, item bias and 10 factors, by stochastic gradient descent.
std::unique_ptr<RatingPredictor> train_biased_mf(const KnownRatings& known, uint64_t seed);

/// Of at least one rating.
double mean_of(std::span<const float> ratings);

struct RatingRange {
  explicit RatingRange(const KnownRatings& known);
  double clamp(double rating) const;

  double lowest;
  double highest;
};

}  // namespace ratesynth::recommend
