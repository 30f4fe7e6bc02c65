#pragma once

#include <functional>
#include <numeric>

#include "ratesynth/core/interactions.hpp"

namespace ratesynth::recommend {

/// What a rating predictor may know. Both matrices have values and the same catalogue, and neither
/// is without users or has an empty row.
struct KnownRatings {
  /// All the ratings of the training users.
  Interactions training;
  /// The given ratings of the active users, whose other ratings are to be predicted.
  Interactions given;

  /// The active users first, so that they keep their numbers.
  Interactions all() const {
    Interactions rows = given;
    rows.add_rows(training, {0, training.users()});
    return rows;
  }
};

/// For a row of `KnownRatings::given` and any item, a rating within the range of the known ones. It
/// may keep a reference to what it was made from, and serves one thread.
using RatingPredictor = std::function<double(int64_t active_user, int32_t item)>;

RatingPredictor train_user_mean(const KnownRatings& known);
/// An item that nobody rated gets the mean of all ratings.
RatingPredictor train_item_mean(const KnownRatings& known);
/// Mean, user bias, item bias and 10 factors, by stochastic gradient descent.
RatingPredictor train_biased_mf(const KnownRatings& known, uint64_t seed);

/// Of at least one value.
double mean_of(const auto& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace ratesynth::recommend
