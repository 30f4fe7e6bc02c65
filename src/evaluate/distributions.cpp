#include "ratesynth/evaluate/distributions.hpp"

#include <cmath>

#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/recommend/item_counts.hpp"
#include "ratesynth/recommend/rating_predictor.hpp"

namespace ratesynth::evaluate {
namespace {

constexpr int64_t curve_steps = 63;

/// Of sorted values.
double share_up_to(double value, const Values& values) {
  return share_of(std::ranges::upper_bound(values, value) - values.begin(), std::ssize(values));
}

/// Of each item's `statistic` of the `values`, whose entries have the `items_of` the users.
Figure item_correlation(const Users& users, const Users& real, auto items_of,
                        Values (*values)(const Users&), size_t least, auto statistic) {
  const auto groups_of = [&](const Users& source) {
    return by_item(values(source), items_of(source),
                   std::max(users.rows.item_count, real.rows.item_count));
  };
  const std::vector<Values> groups = groups_of(users);
  Values ours;
  Values theirs;
  for (size_t item = 0; const Values& real_group : groups_of(real)) {
    const Values& group = groups[item++];
    if (real_group.size() < least || group.empty()) continue;
    ours.push_back(statistic(group));
    theirs.push_back(statistic(real_group));
  }
  return ours.size() < 3 ? std::nullopt : correlation(ours, theirs);
}

}  // namespace

Values degrees_of(const Users& users) {
  Values degrees(users.count());
  for (int64_t user = 0; user < users.count(); ++user) degrees[user] = users.rows.degree(user);
  return degrees;
}

Values item_users_of(const Users& users) {
  std::vector<int32_t> counts = recommend::popularity_of(users.rows);
  std::erase(counts, 0);
  return values_of(counts);
}

std::vector<Values> by_item(const Values& values, std::span<const int32_t> items, int32_t count) {
  std::vector<Values> groups(count);
  for (size_t entry = 0; entry < values.size(); ++entry)
    groups[items[entry]].push_back(values[entry]);
  return groups;
}

double quantile(Values values, double share) {
  const auto place = values.begin() + std::llround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double coverage(const Users& users, const Users& real) {
  const std::vector<int32_t> counts = recommend::popularity_of(users.rows);
  const std::vector<int32_t> items = recommend::items_in(real.rows);
  const auto occurs = [&](int32_t item) { return counts[item] > 0; };
  return share_of(std::ranges::count_if(items, occurs), std::ssize(items));
}

Figure item_mean_correlation(const Users& users, const Users& real) {
  const auto items_of = [](const Users& source) { return std::span(source.rows.items); };
  return item_correlation(users, real, items_of, ratings_of, 50, recommend::mean_of<Values>);
}

Figure item_time_correlation(const Users& users, const Users& real) {
  const auto items_of = [](const Users& source) { return std::span(source.events.items); };
  return item_correlation(users, real, items_of, times_of, 20,
                          [](const Values& times) { return quantile(times, 0.5); });
}

double ks_distance(Values a, Values b) {
  std::ranges::sort(a);
  std::ranges::sort(b);
  double widest = 0;
  for (const Values* values : {&a, &b}) {
    for (const double value : *values) {
      widest = std::max(widest, std::abs(share_up_to(value, a) - share_up_to(value, b)));
    }
  }
  return widest;
}

double total_variation(const Values& a, const Values& b) {
  double sum = 0;
  for (size_t bin = 0; bin < a.size(); ++bin) sum += std::abs(a[bin] - b[bin]) / 2;
  return sum;
}

double gini(Values values) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  double weighted = 0;
  for (double weight = 1 - count; const double value : values) {
    weighted += weight * value;
    weight += 2;
  }
  return weighted / (count * std::accumulate(values.begin(), values.end(), 0.0));
}

double top_share(Values values, double fraction) {
  std::ranges::sort(values, std::greater());
  const int64_t top =
      std::max<int64_t>(1, std::llround(fraction * static_cast<double>(values.size())));
  return std::reduce(values.begin(), values.begin() + top) /
         std::reduce(values.begin(), values.end());
}

Figure correlation(Values a, Values b) {
  for (Values* values : {&a, &b}) {
    if (std::ranges::min(*values) == std::ranges::max(*values)) return std::nullopt;
    for (const double mean = recommend::mean_of(*values); double& value : *values) value -= mean;
  }
  return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

Curve curve_of(const Values& xs, const Values& ys) {
  Curve curve(xs.size());
  std::ranges::transform(xs, ys, curve.begin(), [](double x, double y) { return Point{x, y}; });
  return curve;
}

Curve rank_curve(Values values) {
  std::ranges::sort(values, std::greater());
  Curve curve;
  for (int64_t step = 0; step <= curve_steps && !values.empty(); ++step) {
    const double log_count = portable_log(static_cast<double>(values.size()));
    const double rank = std::round(portable_exp(log_count * share_of(step, curve_steps)));
    if (step == 0 || rank > curve.back().x) curve.push_back({rank, values[std::lround(rank) - 1]});
  }
  return curve;
}

Curve cumulative_curve(Values values) {
  std::ranges::sort(values);
  Curve curve;
  for (int64_t step = 0; step <= curve_steps && !values.empty(); ++step) {
    const double value = values[(std::ssize(values) - 1) * step / curve_steps];
    if (step == 0 || value > curve.back().x) curve.push_back({value, share_up_to(value, values)});
  }
  return curve;
}

Values equal_bins(double lowest, double highest, int count) {
  Values centres(count);
  for (int bin = 0; bin < count; ++bin)
    centres[bin] = std::lerp(lowest, highest, (bin + 0.5) / count);
  return centres;
}

Values histogram(const Values& values, const Values& centres) {
  Values edges;
  for (size_t bin = 1; bin < centres.size(); ++bin)
    edges.push_back((centres[bin - 1] + centres[bin]) / 2);
  Values shares(centres.size());
  for (const double value : values)
    ++shares[std::ranges::upper_bound(edges, value) - edges.begin()];
  for (double& share : shares) share /= static_cast<double>(values.size());
  return shares;
}

}  // namespace ratesynth::evaluate
