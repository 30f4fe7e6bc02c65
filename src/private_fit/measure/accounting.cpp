#include "private_fit/measure/accounting.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ratesynth::private_fit {
namespace {

/// The chance that a standard normal exceeds `x`.
double normal_tail(double x) { return std::erfc(x / std::numbers::sqrt2) / 2; }

/// Where, between `safe` and `unsafe`, `is_safe` stops holding. The result is on its safe side.
double last_safe(double safe, double unsafe, const auto& is_safe) {
  for (int halving = 0; halving < 100; ++halving) {
    const double middle = (safe + unsafe) / 2;
    (is_safe(middle) ? safe : unsafe) = middle;
  }
  return safe;
}

}  // namespace

double delta_of(double mu, double epsilon) {
  const double far_tail = normal_tail(epsilon / mu + mu / 2);
  // Leaving out a term that underflows only overstates delta.
  const double credit = far_tail > 1e-300 ? std::exp(epsilon + std::log(far_tail)) : 0;
  return normal_tail(epsilon / mu - mu / 2) - credit;
}

double largest_mu(double epsilon, double delta) {
  return (1 - 1e-8) * last_safe(0, 1e4, [&](double mu) { return delta_of(mu, epsilon) <= delta; });
}

double selection_threshold(double sigma, double delta, int32_t most_items) {
  double threshold = 0;
  for (int32_t items = 1; items <= most_items; ++items) {
    const double deviations =
        last_safe(40, 0, [&](double x) { return items * normal_tail(x) <= delta; });
    threshold = std::max(threshold, 1 / std::sqrt(items) + sigma * deviations);
  }
  return threshold;
}

double default_delta(double users) {
  double inverse = 1e6;
  while (inverse < 10 * users) inverse *= 10;
  return 1 / inverse;
}

}  // namespace ratesynth::private_fit
