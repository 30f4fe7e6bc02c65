#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <numbers>

#include "private_fit/measure/accounting.hpp"
#include "private_fit/watched_mechanism.hpp"

namespace ratesynth::private_fit {
namespace {

// The first two values are from the tests of Google's differential-privacy, the third from
// OpenDP's.

TEST(Accounting, GivesThePublishedNoise) {
  EXPECT_NEAR(1 / largest_mu(std::log(3), 1e-5), 3.424662, 1e-6);
}

TEST(Accounting, GivesThePublishedThreshold) {
  // Theirs rounds the deviation up, by at most a thousandth.
  EXPECT_NEAR(selection_threshold(1 / largest_mu(std::log(3), 5e-5), 5e-5, 1), 13.0061, 2e-3);
}

// mu^2 = 2 rho. The conversion from rho holds for any mechanism, so the exact account is below it.
TEST(Accounting, IsALittleTighterThanConcentratedPrivacy) {
  constexpr double rho = 0.005;
  constexpr double delta = 1e-6;
  double epsilon = 1;
  for (int32_t step = 1; step < 20'000; ++step) {
    const double order = 1 + step / 100.0;
    epsilon = std::min(
        epsilon, order * rho + std::log(1 - 1 / order) - std::log(delta * order) / (order - 1));
  }
  EXPECT_NEAR(epsilon, 0.42994147, 1e-8);
  EXPECT_LT(delta_of(std::sqrt(2 * rho), epsilon), delta);
  EXPECT_GT(delta_of(std::sqrt(2 * rho), 0.9 * epsilon), delta);
}

TEST(Accounting, StaysWithinDeltaAtTheEndsOfTheRange) {
  for (const double epsilon : {1e-3, 1.0, 700.0, 1e6}) {
    for (const double delta : {1e-30, 1e-6, 1e-2}) {
      const double mu = largest_mu(epsilon, delta);
      EXPECT_LE(delta_of(mu, epsilon), delta);
      EXPECT_GT(delta_of(1.001 * mu, epsilon), delta);
    }
  }
}

TEST(Accounting, LowersDeltaForManyUsers) {
  EXPECT_EQ(default_delta(-5), 1e-6);
  EXPECT_EQ(default_delta(100'000), 1e-6);
  EXPECT_EQ(default_delta(100'001), 1e-7);
  EXPECT_EQ(default_delta(5e7), 1e-9);
}

/// Pearson's statistic for `cell_of` the noise, less its mean, in its own deviations.
double misfit(int32_t sigma_bits, const std::vector<double>& chances,
              const std::function<int64_t(int64_t)>& cell_of) {
  std::vector<int64_t> noise(300'000);
  WatchedMechanism(1).add_noise(noise, {1, sigma_bits});
  std::vector<double> counts(chances.size());
  for (const int64_t value : noise) ++counts.at(cell_of(value));
  double statistic = 0;
  for (size_t cell = 0; cell < counts.size(); ++cell) {
    const double expected = chances[cell] * static_cast<double>(noise.size());
    statistic += std::pow(counts[cell] - expected, 2) / expected;
  }
  const auto freedom = static_cast<double>(counts.size() - 1);
  return (statistic - freedom) / std::sqrt(2 * freedom);
}

TEST(Noise, IsARoundedNormal) {
  for (const int32_t sigma_bits : {0, 3}) {
    // The last cells hold all beyond four deviations.
    const int64_t reach = 4 << sigma_bits;
    std::vector<double> chances;
    double below = 0;
    for (int64_t value = -reach; value <= reach; ++value) {
      const double edge = std::ldexp(static_cast<double>(value) + 0.5, -sigma_bits);
      const double through = value < reach ? std::erfc(-edge / std::numbers::sqrt2) / 2 : 1;
      chances.push_back(through - std::exchange(below, through));
    }
    const auto cell_of = [&](int64_t value) { return std::clamp(value, -reach, reach) + reach; };
    EXPECT_LT(misfit(sigma_bits, chances, cell_of), 3) << sigma_bits;
  }
}

// Noise made in floating point would leave gaps here, through which a sum's last bits show.
TEST(Noise, HasUniformLowBitsAtAnyScale) {
  EXPECT_LT(misfit(56, std::vector(256, 1.0 / 256), [](int64_t value) { return value & 255; }), 3);
}

TEST(Noise, HasNoDefaultSeed) {
  std::vector<int64_t> first(4);
  std::vector<int64_t> second(4);
  Mechanism().add_noise(first, {1, 30});
  Mechanism().add_noise(second, {1, 30});
  EXPECT_NE(first, second);
}

RC_GTEST_PROP(Clipping, KeepsAnyBitsWithinTheBound, (const std::vector<uint32_t>& bits)) {
  std::vector<float> values(bits.size());
  std::ranges::transform(bits, values.begin(),
                         [](uint32_t word) { return std::bit_cast<float>(word); });
  const int64_t bound = *rc::gen::inRange(1, 1 << 15);
  std::vector<int32_t> whole;
  Mechanism().clip(values, static_cast<int32_t>(bound), whole);
  RC_ASSERT(std::inner_product(whole.begin(), whole.end(), whole.begin(), int64_t{0}) <=
            bound * bound);
}

TEST(Clipping, ShortensOnlyWhatIsTooLong) {
  std::vector<int32_t> whole;
  Mechanism().clip(std::vector{0.25F, -0.5F}, 1000, whole);
  EXPECT_EQ(whole, (std::vector{250, -500}));
  Mechanism().clip(std::vector{30.0F, -40.0F}, 1000, whole);
  EXPECT_EQ(whole, (std::vector{600, -800}));
}

}  // namespace
}  // namespace ratesynth::private_fit
