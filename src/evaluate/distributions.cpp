#include "ratesynth/evaluate/distributions.hpp"

#include <cmath>
#include <functional>
#include <numeric>

#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/recommend/item_counts.hpp"
#include "ratesynth/recommend/rating_predictor.hpp"

namespace ratesynth::evaluate {
namespace {

double ratio(int64_t part, int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::vector<double> degrees_of(const Interactions& rows) {
  std::vector<double> degrees(rows.users());
  for (int64_t user = 0; user < rows.users(); ++user) degrees[user] = rows.degree(user);
  return degrees;
}

std::vector<double> positive_counts(const std::vector<int32_t>& counts) {
  std::vector<double> positive;
  std::copy_if(counts.begin(), counts.end(), std::back_inserter(positive),
               [](int32_t count) { return count > 0; });
  return positive;
}

std::array<double, most_rating_bins> shares_of(const Interactions& rows, const RatingBins& bins) {
  std::array<double, most_rating_bins> shares{};
  for (const float rating : rows.values) ++shares[bins.bin_of(rating)];
  for (double& share : shares) share /= static_cast<double>(rows.size());
  return shares;
}

std::optional<double> correlation_of_item_means(const Interactions& rows,
                                                const Interactions& real) {
  constexpr int32_t least_ratings = 50;
  const Interactions columns = transposed(rows);
  const Interactions real_columns = transposed(real);
  std::vector<double> means;
  std::vector<double> real_means;
  for (int32_t item = 0; item < real.item_count; ++item) {
    if (real_columns.degree(item) < least_ratings || columns.degree(item) == 0) continue;
    means.push_back(recommend::mean_of(columns.row_values(item)));
    real_means.push_back(recommend::mean_of(real_columns.row_values(item)));
  }
  return means.size() < 3 ? std::nullopt : correlation(means, real_means);
}

}  // namespace

double cumulative_distance(std::vector<double> a, std::vector<double> b) {
  std::sort(a.begin(), a.end());
  std::sort(b.begin(), b.end());
  double widest = 0;
  for (auto in_a = a.begin(), in_b = b.begin(); in_a != a.end() && in_b != b.end();) {
    const double value = std::min(*in_a, *in_b);
    in_a = std::upper_bound(in_a, a.end(), value);
    in_b = std::upper_bound(in_b, b.end(), value);
    widest = std::max(widest, std::abs(ratio(in_a - a.begin(), std::ssize(a)) -
                                       ratio(in_b - b.begin(), std::ssize(b))));
  }
  return widest;
}

double gini(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const auto count = static_cast<double>(values.size());
  double total = 0;
  double weighted = 0;
  double weight = 1 - count;
  for (const double value : values) {
    total += value;
    weighted += weight * value;
    weight += 2;
  }
  return total == 0 ? 0 : weighted / (count * total);
}

std::optional<double> correlation(std::span<const double> a, std::span<const double> b) {
  const auto centred = [](std::span<const double> values) {
    // From the first value, so that equal values give exactly zero.
    std::vector<double> offsets(values.begin(), values.end());
    for (double& offset : offsets) offset -= values.front();
    const double mean =
        std::accumulate(offsets.begin(), offsets.end(), 0.0) / static_cast<double>(offsets.size());
    for (double& offset : offsets) offset -= mean;
    return offsets;
  };
  const auto dot = [](const std::vector<double>& x, const std::vector<double>& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  const std::vector<double> x = centred(a);
  const std::vector<double> y = centred(b);
  const double norms = std::sqrt(dot(x, x) * dot(y, y));
  if (norms == 0) return std::nullopt;
  return dot(x, y) / norms;
}

Curve rank_curve(std::vector<double> values) {
  Curve curve;
  if (values.empty()) return curve;
  std::sort(values.begin(), values.end(), std::greater());
  const int64_t steps = std::ssize(curve.storage) - 1;
  const double log_count = portable_log(static_cast<double>(values.size()));
  int64_t previous = 0;
  for (int64_t step = 0; step <= steps; ++step) {
    const int64_t rank = std::llround(portable_exp(log_count * ratio(step, steps)));
    if (rank > previous)
      curve.storage[curve.size++] = {static_cast<double>(rank), values[rank - 1]};
    previous = rank;
  }
  return curve;
}

Curve cumulative_curve(std::vector<double> values) {
  Curve curve;
  if (values.empty()) return curve;
  std::sort(values.begin(), values.end());
  const int64_t steps = std::ssize(curve.storage) - 1;
  for (int64_t step = 0; step <= steps; ++step) {
    const double value = values[(std::ssize(values) - 1) * step / steps];
    if (curve.size > 0 && curve.points().back().x == value) continue;
    const int64_t up_to = std::upper_bound(values.begin(), values.end(), value) - values.begin();
    curve.storage[curve.size++] = {value, ratio(up_to, std::ssize(values))};
  }
  return curve;
}

std::vector<int32_t> leading_items(const Interactions& real) {
  const std::vector<int32_t> popularity = recommend::popularity_of(real);
  std::vector<int32_t> items = recommend::items_in(real);
  std::stable_sort(items.begin(), items.end(),
                   [&](int32_t a, int32_t b) { return popularity[a] > popularity[b]; });
  items.resize(std::min(items.size(), leading_item_count));
  return items;
}

Shape shape_of(const Interactions& rows, const Interactions& real,
               std::span<const int32_t> leading) {
  const std::vector<int32_t> popularity = recommend::popularity_of(rows);
  const std::vector<double> counts = positive_counts(popularity);
  const std::vector<int32_t> real_items = recommend::items_in(real);
  const auto covered = std::count_if(real_items.begin(), real_items.end(),
                                     [&](int32_t item) { return popularity[item] > 0; });
  Shape shape{
      .users = static_cast<double>(rows.users()),
      .items = static_cast<double>(counts.size()),
      .interactions = static_cast<double>(rows.size()),
      .degree_distance = cumulative_distance(degrees_of(rows), degrees_of(real)),
      .popularity_distance =
          cumulative_distance(counts, positive_counts(recommend::popularity_of(real))),
      .coverage = ratio(covered, std::ssize(real_items)),
      .gini = gini(counts),
      .degrees = cumulative_curve(degrees_of(rows)),
      .popularity = rank_curve(counts),
  };
  for (size_t place = 0; place < leading.size(); ++place) {
    shape.leading_shares[place] = ratio(popularity[leading[place]], rows.users());
  }
  return shape;
}

RatingBins::RatingBins(std::span<const float> real_ratings)
    : centres(real_ratings.begin(), real_ratings.end()) {
  std::sort(centres.begin(), centres.end());
  centres.erase(std::unique(centres.begin(), centres.end()), centres.end());
  if (centres.size() > most_rating_bins) {
    const double lowest = centres.front();
    const double range = centres.back() - lowest;
    wants_rounding = range >= 10 && std::any_of(centres.begin(), centres.end(), [](double value) {
                       return value != std::round(value);
                     });
    centres.clear();
    for (size_t bin = 0; bin < most_rating_bins; ++bin) {
      centres.push_back(lowest + range * (static_cast<double>(bin) + 0.5) / most_rating_bins);
    }
  }
  for (size_t bin = 1; bin < centres.size(); ++bin) {
    edges.push_back((centres[bin - 1] + centres[bin]) / 2);
  }
}

size_t RatingBins::bin_of(float rating) const {
  return std::upper_bound(edges.begin(), edges.end(), rating) - edges.begin();
}

RatingShape rating_shape_of(const Interactions& rows, const Interactions& real,
                            const RatingBins& bins) {
  RatingShape shape;
  shape.shares = shares_of(rows, bins);
  const auto real_shares = shares_of(real, bins);
  for (size_t bin = 0; bin < most_rating_bins; ++bin) {
    shape.total_variation += std::abs(shape.shares[bin] - real_shares[bin]) / 2;
  }
  shape.distance = cumulative_distance({rows.values.begin(), rows.values.end()},
                                       {real.values.begin(), real.values.end()});
  shape.item_mean_correlation = correlation_of_item_means(rows, real);
  return shape;
}

}  // namespace ratesynth::evaluate
