#include <numeric>

#include "columns/events/categories.hpp"
#include "ratesynth/core/portable_math.hpp"

namespace ratesynth::columns {
namespace {

constexpr int64_t most_fitted_rows = 10'000;
constexpr int mixture_rounds = 50;

/// Each class has a count for each level, and then its own.
class Mixture {
 public:
  Mixture(const std::vector<double>& counts, int32_t levels)
      : width_(levels + 1), logs_(counts.size()), posterior_(counts.size() / width_) {
    for (size_t at = 0; at < counts.size(); ++at) {
      const auto row = counts.begin() + static_cast<int64_t>(at - at % width_);
      const bool is_level = at % width_ + 1 < width_;
      logs_[at] =
          portable_log(counts[at] / (is_level ? std::accumulate(row, row + levels, 0.0) : 1));
    }
  }

  const std::vector<double>& posterior(const model::Histograms& rows, int64_t row) {
    for (size_t group = 0; group < posterior_.size(); ++group) {
      const double* logs = &logs_[group * width_];
      posterior_[group] = logs[width_ - 1];
      for (int64_t at = rows.offsets[row]; at < rows.offsets[row + 1]; ++at)
        posterior_[group] += rows.counts[at] * logs[rows.keys[at]];
    }
    const double best = std::ranges::max(posterior_);
    double sum = 0;
    for (double& chance : posterior_)
      sum += chance = chance < best - 20 ? 0 : portable_exp(chance - best);
    for (double& chance : posterior_) chance /= sum;
    return posterior_;
  }

 private:
  size_t width_;
  std::vector<double> logs_;
  std::vector<double> posterior_;
};

}  // namespace

std::vector<uint8_t> draw_classes(const model::Histograms& counts, const Factors& factors,
                                  uint64_t seed) {
  constexpr double least_count = 1e-3;
  const int32_t levels = factors.levels();
  const int32_t width = levels + 1;
  std::vector<double> totals(levels);
  for (size_t at = 0; at < counts.keys.size(); ++at) totals[counts.keys[at]] += counts.counts[at];
  // Each level starts with a class that has little else. Further ones have more or less of it.
  constexpr std::array leanings{1e6, 4.0, 1e-3, 0.25, 16.0, 2.0, 0.5};
  std::vector<double> sums;
  for (int32_t group = 0; group < factors.classes(); ++group) {
    for (int32_t level = 0; level < levels; ++level) {
      const double leaning =
          level == group % levels ? leanings[group / levels % leanings.size()] : 1;
      sums.push_back(least_count + totals[level] * leaning);
    }
    sums.push_back(1);
  }
  const std::vector<double> first_sums = sums;
  for (int round = 0; round < mixture_rounds; ++round) {
    Mixture mixture(sums, levels);
    // A class that no fitted row needs keeps its start, as other rows may.
    for (size_t at = 0; at < sums.size(); ++at) {
      const auto start = first_sums.begin() + static_cast<int64_t>(at - at % width);
      sums[at] = least_count * (at % width == static_cast<size_t>(levels)
                                    ? 1
                                    : first_sums[at] / std::accumulate(start, start + levels, 0.0));
    }
    for (int64_t row = 0; row < counts.rows(); row += divide_up(counts.rows(), most_fitted_rows)) {
      for (double* sum = sums.data(); const double chance : mixture.posterior(counts, row)) {
        for (int64_t at = counts.offsets[row]; at < counts.offsets[row + 1]; ++at)
          sum[counts.keys[at]] += chance * counts.counts[at];
        sum[levels] += chance;
        sum += width;
      }
    }
  }
  Mixture mixture(sums, levels);
  std::vector<uint8_t> classes(counts.rows());
  for (int64_t row = 0; row < counts.rows(); ++row) {
    const std::vector<double>& chances = mixture.posterior(counts, row);
    double left = RandomStream(seed, Purpose("classes"), row).uniform();
    while (classes[row] + 1 < factors.classes() && (left -= chances[classes[row]]) > 0)
      ++classes[row];
  }
  return classes;
}

}  // namespace ratesynth::columns
