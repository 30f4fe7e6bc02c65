#include "private_fit/measure/mechanism.hpp"

#include <sodium.h>

#include <bit>
#include <cmath>

#include "ratesynth/core/errors.hpp"

// Normal numbers come from Karney's algorithm (2016), which only compares random digits. It has no
// floating point, whose gaps would show through the noise.
namespace ratesynth::private_fit {

Mechanism::Mechanism() { require(sodium_init() >= 0, "the system gives no secure randomness"); }

Mechanism::~Mechanism() { sodium_memzero(bytes_.data(), bytes_.size()); }

void Mechanism::fill_randomly(std::span<uint8_t> bytes) {
  randombytes_buf(bytes.data(), bytes.size());
}

void Mechanism::clip(std::span<const float> values, int32_t bound, std::vector<int32_t>& whole) {
  double squares = 0;
  for (const double value : values) squares += value * value;
  whole.assign(values.size(), 0);
  if (!std::isfinite(squares)) return;
  // The bound is checked on the integers, so no rounding error can break it.
  for (double scale = bound / std::max(1.0, std::sqrt(squares));; scale *= 0.999) {
    int64_t whole_squares = 0;
    for (size_t place = 0; place < values.size(); ++place) {
      whole[place] = static_cast<int32_t>(values[place] * scale);
      whole_squares += int64_t{whole[place]} * whole[place];
    }
    if (whole_squares <= int64_t{bound} * bound) return;
  }
}

void Mechanism::add_noise(std::span<int64_t> sums, NoiseScale scale) {
  for (int64_t& sum : sums) sum += rounded_normal(scale.sigma_bits);
}

uint8_t Mechanism::random_byte() {
  if (bytes_left_ == 0) {
    fill_randomly(bytes_);
    bytes_left_ = bytes_.size();
  }
  return bytes_[--bytes_left_];
}

uint32_t Mechanism::random_below(uint32_t bound) {
  const uint32_t mask = std::bit_ceil(bound) - 1;
  while (true) {
    uint32_t bits = 0;
    for (uint32_t wanted = mask; wanted > 0; wanted >>= 8) bits = bits << 8 | random_byte();
    if ((bits & mask) < bound) return bits & mask;
  }
}

uint8_t Mechanism::digit(Uniform& number, size_t place) {
  while (number.size() <= place) number.push_back(static_cast<char>(random_byte()));
  return static_cast<uint8_t>(number[place]);
}

bool Mechanism::is_less(Uniform& left, Uniform& right) {
  size_t place = 0;
  while (digit(left, place) == digit(right, place)) ++place;
  return digit(left, place) < digit(right, place);
}

/// Von Neumann's trial: draws uniform numbers while each is below the one before and `may_go_on`.
/// If that has the chance p, their number is even with the chance exp(-p * first).
bool Mechanism::has_even_descent(Uniform& first, const auto& may_go_on) {
  Uniform last;
  Uniform* above = &first;
  for (bool is_even = true;; is_even = !is_even) {
    Uniform next;
    if (!is_less(next, *above) || !may_go_on()) return is_even;
    last = std::move(next);
    above = &last;
  }
}

/// True with the chance exp(-1/2): a descent from one half.
bool Mechanism::passes_root_of_e() {
  Uniform first;
  return digit(first, 0) >= 128 || !has_even_descent(first, [] { return true; });
}

/// True with the chance exp(-fraction * (2 * whole + fraction) / 2), in `whole + 1` equal trials.
bool Mechanism::accepts_fraction(uint32_t whole, Uniform& fraction) {
  // The chance of this is (2 * whole + fraction) / (2 * whole + 2).
  const auto may_go_on = [&] {
    const uint32_t slot = random_below(2 * whole + 2);
    Uniform within;
    return slot < 2 * whole || (slot == 2 * whole && is_less(within, fraction));
  };
  for (uint32_t trial = 0; trial <= whole; ++trial) {
    if (!has_even_descent(fraction, may_go_on)) return false;
  }
  return true;
}

int64_t Mechanism::rounded_normal(int32_t sigma_bits) {
  while (true) {
    // The whole part gets a chance in proportion to exp(-whole^2 / 2).
    uint32_t whole = 0;
    while (passes_root_of_e()) ++whole;
    uint32_t trials = whole * whole - whole;
    while (trials > 0 && passes_root_of_e()) --trials;
    Uniform fraction;
    if (trials > 0 || !accepts_fraction(whole, fraction)) continue;

    int64_t halves = whole;
    for (int32_t bit = 0; bit <= sigma_bits; ++bit) {
      halves = 2 * halves + (digit(fraction, bit / 8) >> (7 - bit % 8) & 1);
    }
    const int64_t nearest = (halves + 1) / 2;
    return random_byte() < 128 ? nearest : -nearest;
  }
}

}  // namespace ratesynth::private_fit
