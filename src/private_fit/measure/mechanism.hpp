#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ratesynth::private_fit {

/// Of a vector of integer sums.
struct NoiseScale {
  /// The most that one user moves it, as a Euclidean length.
  int64_t sensitivity = 0;
  /// The noise has the deviation 2^sigma_bits.
  int32_t sigma_bits = 0;
};

/// The Gaussian mechanism on integers. Only tests derive from it, to seed it, watch it or break it.
class Mechanism {
 public:
  Mechanism();
  virtual ~Mechanism();

  /// From the system's secure randomness.
  virtual void fill_randomly(std::span<uint8_t> bytes);
  /// `values` in units of 1 / `bound`, shortened to a length of at most `bound`. Zeros if any is
  /// not finite.
  virtual void clip(std::span<const float> values, int32_t bound, std::vector<int32_t>& whole);
  /// Adds a normal number, rounded to the nearest integer, to each. That equals rounding the result
  /// of the Gaussian mechanism on real numbers, so its accounting holds exactly.
  virtual void add_noise(std::span<int64_t> sums, NoiseScale scale);

 private:
  /// A uniform number in [0, 1), of which only the base-256 digits that matter are ever drawn.
  using Uniform = std::string;

  uint8_t random_byte();
  uint32_t random_below(uint32_t bound);
  uint8_t digit(Uniform& number, size_t place);
  bool is_less(Uniform& left, Uniform& right);
  bool has_even_descent(Uniform& first, const auto& may_go_on);
  bool passes_root_of_e();
  bool accepts_fraction(uint32_t whole, Uniform& fraction);
  int64_t rounded_normal(int32_t sigma_bits);

  std::array<uint8_t, 1024> bytes_{};
  size_t bytes_left_ = 0;
};

}  // namespace ratesynth::private_fit
