#pragma once

#include "private_fit/sums.hpp"
#include "ratesynth/model/histograms.hpp"

// Estimates from noisy counts.
namespace ratesynth::private_fit {

/// Where each bin of degrees starts, and the last ends. They are finer for less noise.
std::vector<int32_t> degree_bins(int32_t most_degree, double users_over_sigma);

/// One histogram of `users`, over the bins that stand above the noise.
model::Histograms estimate_degrees(std::span<const int32_t> bins, const NoisySums& counts,
                                   int64_t users);

/// The sum over a histogram's users of a function of their degree.
double sum_over_users(const model::Histograms& degrees, const std::function<double(double)>& term);

/// Each item's posterior mean, under a prior that is fitted to all the sums. They are positive, and
/// add up to `total`.
LookupTable<double> estimate_popularity(const NoisySums& sums, double total);

struct ItemMeans {
  LookupTable<float> means;
  /// Of the true ones.
  double variance = 0;

  void list(TableList& add) { add(means, variance); }
};

/// From sums that weigh each user as `popularity` does, over `reach`. They are shrunk to zero as
/// their noise warrants.
ItemMeans estimate_means(const NoisySums& sums, double reach, std::span<const double> popularity);

}  // namespace ratesynth::private_fit
