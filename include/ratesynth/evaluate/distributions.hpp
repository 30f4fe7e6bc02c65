#pragma once

#include "ratesynth/evaluate/users.hpp"

namespace ratesynth::evaluate {

using Values = std::vector<double>;

Values values_of(const auto& numbers) { return {numbers.begin(), numbers.end()}; }
Values degrees_of(const Users& users);
/// The users of each item that has any.
Values item_users_of(const Users& users);
inline Values ratings_of(const Users& users) { return values_of(users.rows.values); }
inline Values times_of(const Users& users) { return values_of(users.events.times()); }

/// For each item, the `values` of its entries among `items`.
std::vector<Values> by_item(const Values& values, std::span<const int32_t> items, int32_t count);
/// The value nearest to that place among them. There are some.
double quantile(Values values, double share);
double dot(const Values& a, const Values& b);

/// The share of the real items that occur.
double coverage(const Users& users, const Users& real);
// Over the items with 50 real ratings, or with 20 real events, if there are 3.
Figure item_mean_correlation(const Users& users, const Users& real);
Figure item_time_correlation(const Users& users, const Users& real);

/// The Kolmogorov-Smirnov distance: the widest gap between two cumulative distributions.
double ks_distance(Values a, Values b);
/// Between two lists of shares.
double total_variation(const Values& a, const Values& b);
/// 0 when all are equal, and towards 1 when one has everything.
double gini(Values values);
/// The share of the total that this `fraction` of the values has, the largest first.
double top_share(Values values, double fraction);
/// Pearson's; nothing if either side is constant.
Figure correlation(Values a, Values b);

struct Point {
  double x = 0;
  double y = 0;
};
using Curve = std::vector<Point>;

Curve curve_of(const Values& xs, const Values& ys);
/// Rank from 1 against value, largest first, at ranks evenly spaced on a logarithmic axis.
Curve rank_curve(Values values);
/// Value against the share of values up to it.
Curve cumulative_curve(Values values);

/// The middles of `count` bins of equal width.
Values equal_bins(double lowest, double highest, int count);
/// The share of the `values` that is nearest to each of the rising `centres`.
Values histogram(const Values& values, const Values& centres);

}  // namespace ratesynth::evaluate
