#pragma once

#include "ratesynth/evaluate/users.hpp"

namespace ratesynth::evaluate {

using Values = std::vector<double>;

Values values_of(const auto& numbers) { return {numbers.begin(), numbers.end()}; }
Values degrees_of(const Interactions& rows);
/// The users of each item that has any.
Values item_users_of(const Interactions& rows);

/// The Kolmogorov-Smirnov distance: the widest gap between two cumulative distributions.
double ks_distance(Values a, Values b);
/// Between two lists of shares.
double total_variation(const Values& a, const Values& b);
/// 0 when all are equal, and towards 1 when one has everything.
double gini(Values values);
/// The share of the total that this `fraction` of the values has, the largest first.
double top_share(Values values, double fraction);
/// Of at least one value.
double median_of(const Values& values);
/// Pearson's; nothing if either side is constant.
Figure correlation(Values a, Values b);

/// Entries' items, and a value for each.
struct ItemValues {
  std::span<const int32_t> items;
  Values values;
};

/// Of each item's `statistic`, over the items with `least` real entries, if there are 3.
Figure item_correlation(const ItemValues& synthetic, const ItemValues& real, size_t least,
                        double (*statistic)(const Values&));

struct Point {
  double x = 0;
  double y = 0;
};
using Curve = std::vector<Point>;

/// Rank from 1 against value, largest first, at ranks evenly spaced on a logarithmic axis.
Curve rank_curve(Values values);
/// Value against the share of values up to it.
Curve cumulative_curve(Values values);

/// The middles of `count` bins of equal width.
Values equal_bins(double lowest, double highest, int count);
/// The share of the `values` that is nearest to each of the rising `centres`.
Values histogram(const Values& values, const Values& centres);

}  // namespace ratesynth::evaluate
