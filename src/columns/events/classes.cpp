#include <numeric>

#include "columns/events/categories.hpp"
#include "ratesynth/core/portable_math.hpp"

namespace ratesynth::columns {
namespace {

/// Rows times classes.
constexpr int64_t most_fitted_cells = 200'000;
constexpr int mixture_rounds = 50;

/// For each class, its counts of the levels. A class's size follows them.
using Sums = std::vector<std::vector<double>>;

class Mixture {
 public:
  explicit Mixture(Sums sums) : logs_(std::move(sums)), posterior_(logs_.size()) {
    for (std::vector<double>& row : logs_) {
      const double events = std::accumulate(row.begin(), row.end() - 1, 0.0);
      for (double& count : row)
        count = portable_log(&count == &row.back() ? count : count / events);
    }
  }

  const std::vector<double>& posterior(const model::Histograms& rows, int64_t row) {
    for (size_t group = 0; group < posterior_.size(); ++group) {
      const std::vector<double>& logs = logs_[group];
      posterior_[group] = logs.back();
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
  Sums logs_;
  std::vector<double> posterior_;
};

}  // namespace

std::vector<uint8_t> draw_classes(const model::Histograms& counts, const Factors& factors,
                                  uint64_t seed) {
  constexpr double least_count = 1e-3;
  const int32_t levels = factors.levels();
  std::vector<double> totals(levels);
  for (size_t at = 0; at < counts.keys.size(); ++at) totals[counts.keys[at]] += counts.counts[at];
  // Each level starts with a class that has little else. Further ones have more or less of it.
  constexpr std::array leanings{1e6, 4.0, 1e-3, 0.25, 16.0, 2.0, 0.5};
  Sums priors(factors.classes(), totals);
  for (int32_t group = 0; std::vector<double> & prior : priors) {
    prior[group % levels] *= leanings[group / levels % leanings.size()];
    const double events = std::accumulate(prior.begin(), prior.end(), 0.0);
    for (double& count : prior) count = least_count * (count / events + 1e-9);
    prior.push_back(least_count);
    ++group;
  }
  Mixture mixture(priors);
  for (int round = 0; round < mixture_rounds; ++round) {
    Sums sums = priors;
    for (int64_t row = 0; row < counts.rows();
         row += divide_up(counts.rows() * factors.classes(), most_fitted_cells)) {
      for (auto sum = sums.begin(); const double chance : mixture.posterior(counts, row)) {
        for (int64_t at = counts.offsets[row]; chance > 0 && at < counts.offsets[row + 1]; ++at)
          (*sum)[counts.keys[at]] += chance * counts.counts[at];
        sum++->back() += chance;
      }
    }
    mixture = Mixture(std::move(sums));
  }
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
