#pragma once

#include <array>
#include <optional>

#include "ratesynth/core/interactions.hpp"

// Results have a fixed size, so that ranks can exchange them as plain bytes.

namespace ratesynth::evaluate {

/// The Kolmogorov-Smirnov distance: the widest gap between two cumulative distributions.
double cumulative_distance(std::vector<double> a, std::vector<double> b);
/// 0 when all are equal, and towards 1 when one has everything.
double gini(std::vector<double> values);
/// Pearson's; nothing if either side is constant.
std::optional<double> correlation(std::span<const double> a, std::span<const double> b);

struct Point {
  double x = 0;
  double y = 0;
};

struct Curve {
  std::array<Point, 64> storage{};
  size_t size = 0;

  std::span<const Point> points() const { return {storage.data(), size}; }
};

/// Rank from 1 against value, largest first, at ranks evenly spaced on a logarithmic axis.
Curve rank_curve(std::vector<double> values);
/// Value against the share of values up to it.
Curve cumulative_curve(std::vector<double> values);

constexpr size_t leading_item_count = 10;
/// The most popular, first first; fewer if there are fewer.
std::vector<int32_t> leading_items(const Interactions& real);

struct Shape {
  double users = 0;
  /// Those that some user has. The popularity figures are over these too.
  double items = 0;
  double interactions = 0;
  double degree_distance = 0;
  double popularity_distance = 0;
  /// The share of the real items that occur.
  double coverage = 0;
  double gini = 0;
  Curve degrees;
  Curve popularity;
  /// The share of users who have each of the `leading` items.
  std::array<double, leading_item_count> leading_shares{};
};

/// Of `rows`, against `real`, whose items they number alike and may add to. Neither is empty.
Shape shape_of(const Interactions& rows, const Interactions& real,
               std::span<const int32_t> leading);

constexpr size_t most_rating_bins = 20;

/// A bin for each value of a scale that has at most 20; otherwise 20 of equal width.
struct RatingBins {
  explicit RatingBins(std::span<const float> real_ratings);
  size_t bin_of(float rating) const;

  std::vector<double> centres;
  /// Between neighbouring bins.
  std::vector<double> edges;
  /// The scale is fine enough, and wide enough, to be rounded as Jester is.
  bool wants_rounding = false;
};

struct RatingShape {
  std::array<double, most_rating_bins> shares{};
  double total_variation = 0;
  /// Needs no bins, so it also sees differences among play counts.
  double distance = 0;
  /// Over the items with 50 or more real ratings, if there are 3.
  std::optional<double> item_mean_correlation;
};

RatingShape rating_shape_of(const Interactions& rows, const Interactions& real,
                            const RatingBins& bins);

}  // namespace ratesynth::evaluate
