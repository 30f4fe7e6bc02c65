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

}  // namespace

Values degrees_of(const Interactions& rows) {
  Values degrees(rows.users());
  for (int64_t user = 0; user < rows.users(); ++user) degrees[user] = rows.degree(user);
  return degrees;
}

Values item_users_of(const Interactions& rows) {
  std::vector<int32_t> counts = recommend::popularity_of(rows);
  std::erase(counts, 0);
  return values_of(counts);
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
  double left = fraction * static_cast<double>(values.size());
  double top = 0;
  for (const double value : values) top += value * std::clamp(left--, 0.0, 1.0);
  return top / std::accumulate(values.begin(), values.end(), 0.0);
}

double median_of(const Values& unsorted) {
  Values values = unsorted;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Figure correlation(Values a, Values b) {
  for (Values* values : {&a, &b}) {
    if (std::ranges::min(*values) == std::ranges::max(*values)) return std::nullopt;
    for (const double mean = recommend::mean_of(*values); double& value : *values) value -= mean;
  }
  const auto dot = [](const Values& x, const Values& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

Figure item_correlation(const ItemValues& synthetic, const ItemValues& real, size_t least,
                        double (*statistic)(const Values&)) {
  std::map<int32_t, std::pair<Values, Values>> by_item;
  for (size_t entry = 0; entry < real.items.size(); ++entry)
    by_item[real.items[entry]].first.push_back(real.values[entry]);
  for (size_t entry = 0; entry < synthetic.items.size(); ++entry)
    by_item[synthetic.items[entry]].second.push_back(synthetic.values[entry]);
  Values of_real;
  Values of_synthetic;
  for (const auto& [item, values] : by_item) {
    if (values.first.size() < least || values.second.empty()) continue;
    of_real.push_back(statistic(values.first));
    of_synthetic.push_back(statistic(values.second));
  }
  return of_real.size() < 3 ? std::nullopt : correlation(of_synthetic, of_real);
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
