#pragma once

#include <optional>

#include "private_fit/estimate/counts.hpp"
#include "private_fit/estimate/subspace.hpp"
#include "ratesynth/model/guarantee.hpp"
#include "ratesynth/model/model.hpp"

namespace ratesynth::private_fit {

/// In the scale's level scores, which have mean 0 and variance 1.
struct RatingStatistics {
  model::RatingScale scale;
  ItemMeans qualities;
  /// The variance of users' leniency.
  double leniency_variance = 0;
};

/// All that a private fit has learnt of the log. It follows from noisy sums and the options alone,
/// so whatever is made of it keeps the guarantee.
struct Statistics {
  model::Guarantee guarantee;
  /// The catalogue: these, and then the anonymous items.
  Vocabulary named_items;
  int32_t anonymous_items = 0;
  /// Fresh randomness for their ids, which cannot be checked against the real ones.
  uint64_t anonymous_tag = 0;
  /// One histogram.
  model::Histograms degrees;
  /// For each item, the sum of 1 / sqrt(degree) over its users.
  LookupTable<double> popularity;

  /// Nothing if the budget is too small for factors.
  std::optional<Subspace> subspace;
  /// For each of their factors, how a coordinate of variance 1 rises with the log degree.
  Eigen::RowVectorXd degree_slopes;
  double mean_log_degree = 0;

  RatingStatistics ratings;
};

}  // namespace ratesynth::private_fit
