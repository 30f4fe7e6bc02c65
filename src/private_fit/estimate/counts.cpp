#include "private_fit/estimate/counts.hpp"

#include <Eigen/Core>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "ratesynth/core/portable_math.hpp"

namespace ratesynth::private_fit {
namespace {

/// A count that is this many deviations above zero is not noise.
constexpr double sure_deviations = 4.5;

/// Those that are sure, and their neighbours for as long as they are likely.
std::vector<bool> filled_bins(std::span<const int32_t> bins, const NoisySums& counts) {
  const LookupTable<double>& values = counts.values;
  std::vector<bool> is_filled;
  is_filled.reserve(values.size());
  for (const double count : values) is_filled.push_back(count > sure_deviations * counts.sigma);
  if (std::ranges::count(is_filled, true) == 0) {
    // A wrong guess among the high degrees would make a dataset absurdly large.
    constexpr int32_t most_guessed_degree = 100;
    const auto guessed =
        std::ranges::upper_bound(bins.subspan(1), most_guessed_degree) - bins.begin();
    const auto modest = std::span(values).first(guessed - 1);
    is_filled[std::ranges::max_element(modest) - modest.begin()] = true;
  }
  for (size_t bin = values.size() - 1; bin > 0; --bin) {
    if (is_filled[bin] && values[bin - 1] > counts.sigma / 2) is_filled[bin - 1] = true;
  }
  // The few longest users hold many interactions, and show only in several bins together.
  for (size_t bin = 1; bin < values.size(); ++bin) {
    const auto ahead = std::span(values).subspan(bin, std::min<size_t>(4, values.size() - bin));
    const double more = std::accumulate(ahead.begin(), ahead.end(), 0.0);
    if (is_filled[bin - 1] && (values[bin] > counts.sigma || more > 2 * counts.sigma))
      is_filled[bin] = true;
  }
  return is_filled;
}

/// Replaces how often each value was seen, with noise of deviation 1, by the mean of the true ones
/// behind it. The prior is on a grid, and is found by smoothed expectation-maximisation.
void take_posterior_means(std::map<double, double>& seen, double highest) {
  constexpr int32_t points = 48;
  constexpr int32_t iterations = 60;
  const Eigen::VectorXd grid = Eigen::ArrayXd::LinSpaced(points, 0.003, 1).square() * (highest + 2);
  Eigen::MatrixXd likelihoods(points, seen.size());
  Eigen::VectorXd counts(seen.size());
  for (int32_t column = 0; const auto& [value, count] : seen) {
    likelihoods.col(column) = grid.unaryExpr(
        [at = value](double point) { return portable_exp(-(point - at) * (point - at) / 2); });
    counts[column++] = count;
  }
  Eigen::VectorXd prior = Eigen::VectorXd::Ones(points);
  for (int32_t iteration = 0; iteration < iterations; ++iteration) {
    const Eigen::VectorXd evidence = likelihoods.transpose() * prior;
    prior = prior.cwiseProduct(likelihoods * counts.cwiseQuotient(evidence));
    const Eigen::VectorXd flow = (prior.head(points - 1) - prior.tail(points - 1)) / 8;
    prior.head(points - 1) -= flow;
    prior.tail(points - 1) += flow;
  }
  for (int32_t column = 0; auto& [value, mean] : seen) {
    const Eigen::VectorXd posterior = likelihoods.col(column++).cwiseProduct(prior);
    mean = posterior.dot(grid) / posterior.sum();
  }
}

}  // namespace

std::vector<int32_t> degree_bins(int32_t most_degree, double users_over_sigma) {
  const double bins_per_octave = std::clamp(std::sqrt(users_over_sigma) / 4, 1.0, 12.0);
  const double ratio = portable_exp(std::numbers::ln2 / bins_per_octave);
  std::vector<int32_t> bins{1};
  while (bins.back() <= most_degree) {
    bins.push_back(static_cast<int32_t>(
        std::clamp(bins.back() * ratio, bins.back() + 1.0, most_degree + 1.0)));
  }
  return bins;
}

model::Histograms estimate_degrees(std::span<const int32_t> bins, const NoisySums& counts,
                                   int64_t users) {
  const std::vector<bool> is_filled = filled_bins(bins, counts);
  const auto count_in = [&](size_t bin) {
    return is_filled[bin] ? std::max(counts.values[bin], counts.sigma / 2) : 0;
  };
  double total = 0;
  for (size_t bin = 0; bin < is_filled.size(); ++bin) total += count_in(bin);

  model::Histograms degrees;
  double share = 0;
  int64_t placed = 0;
  for (size_t bin = 0; bin < is_filled.size(); ++bin) {
    for (int32_t degree = bins[bin]; is_filled[bin] && degree < bins[bin + 1]; ++degree) {
      share += count_in(bin) / total / (bins[bin + 1] - bins[bin]);
      const int64_t due = std::llround(share * static_cast<double>(users));
      if (due == placed) continue;
      degrees.keys.push_back(degree);
      degrees.counts.push_back(static_cast<uint32_t>(due - std::exchange(placed, due)));
    }
  }
  degrees.offsets.push_back(std::ssize(degrees.keys));
  return degrees;
}

double sum_over_users(const model::Histograms& degrees, const std::function<double(double)>& term) {
  double sum = 0;
  for (size_t entry = 0; entry < degrees.keys.size(); ++entry) {
    sum += degrees.counts[entry] * term(degrees.keys[entry]);
  }
  return sum;
}

LookupTable<double> estimate_popularity(const NoisySums& sums, double total) {
  // In deviations. Above it, a sum is its own best estimate.
  constexpr double plain = 12;
  const auto rounded = [&](double sum) {
    return std::round(8 * std::clamp(sum / sums.sigma, -plain / 2, plain)) / 8;
  };
  std::map<double, double> means;
  for (const double sum : sums.values) ++means[rounded(sum)];
  take_posterior_means(means, plain);

  LookupTable<double> popularity;
  popularity.reserve(sums.values.size());
  double sure = 0;
  double doubtful = 0;
  const auto is_sure = [&](double sum) { return sum > sure_deviations * sums.sigma; };
  for (const double sum : sums.values) {
    popularity.push_back(rounded(sum) < plain ? means[rounded(sum)] * sums.sigma : sum);
    (is_sure(sum) ? sure : doubtful) += popularity.back();
  }
  // The slightest error in the prior adds up over a large catalogue that is mostly unused.
  const double discount = std::clamp((1.02 * total - sure) / std::max(doubtful, 1e-9), 1e-6, 1.0);
  const double scale = total / (sure + discount * doubtful);
  for (size_t item = 0; item < popularity.size(); ++item) {
    popularity[item] *= is_sure(sums.values[item]) ? scale : discount * scale;
  }
  return popularity;
}

ItemMeans estimate_means(const NoisySums& sums, double reach, std::span<const double> popularity) {
  const double noise_variance = reach * sums.sigma * reach * sums.sigma;
  const Eigen::ArrayXd values =
      reach * Eigen::ArrayXd::Map(sums.values.data(), std::ssize(sums.values));
  const Eigen::Map<const Eigen::ArrayXd> mass(popularity.data(), values.size());
  // Items count alike once their mean is well measured.
  const Eigen::ArrayXd votes = mass.square() / (mass.square() + 25 * noise_variance).square();
  const double variance =
      std::clamp((votes * (values.square() - noise_variance)).sum() / (votes * mass.square()).sum(),
                 1e-3, 0.9);
  const Eigen::ArrayXf means =
      (mass * values / (mass.square() + noise_variance / variance)).cast<float>();
  return {{means.begin(), means.end()}, variance};
}

}  // namespace ratesynth::private_fit
