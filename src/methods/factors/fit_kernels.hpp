#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "ratesynth/methods/factor_format.hpp"

// The fit's inner loops. Each gives the same bits on every vector path.

namespace ratesynth::methods::factors {

/// The bits of a float that hold its sign, its exponent and 12 significant digits.
constexpr uint32_t coarse_bits = 0xFFFFF000;

/// Two such numbers have an exact product, so it does not matter whether a processor fuses it with
/// the addition.
inline float coarse(float value) {
  constexpr float unit = 1 << 16;
  const auto whole = static_cast<float>(static_cast<int64_t>(value * unit));
  return std::bit_cast<float>(std::bit_cast<uint32_t>(whole) & coarse_bits) / unit;
}

/// An odd number of lane blocks, so that a matrix's rows do not all meet in one set of the cache.
constexpr int32_t staggered(int64_t count) { return padded(count) | lane_block; }

/// result (rows x columns) = start (one row) + left (rows x depth) * right (depth x columns),
/// summed in the order of depth. `left` and `right` are `coarse`, `rows` is a multiple of
/// `product_rows`, and `columns` is padded.
struct Product {
  const float* start;
  const float* left;
  const float* right;
  float* result;
  int32_t rows;
  int32_t depth;
  int32_t columns;
};
constexpr int32_t product_rows = 8;

void multiply(const Product& product);

/// Adds each user's row of `residuals` to `factor_count + 1` rows of `sums`: times each factor of
/// their vector, and then as it is. All are whole numbers, so the sums are exact under 2^53.
void add_gradients(std::span<const double> user_vectors, int32_t factor_count,
                   const float* residuals, int32_t columns, double* sums);

/// Expected counts are whole multiples of 1 / count_unit, and at most `max_expected_count`.
constexpr float count_unit = 1 << 18;
constexpr float max_expected_count = 1 << 10;

/// With x = score + activity, turns each of the padded `scores` into e^x / (1 + e^x) if it is among
/// the first `head`, and otherwise e^x, roughly and in `coarse` units of 1 / count_unit. Returns
/// their sum.
int64_t expect_counts(std::span<float> scores, float activity, int32_t head);

/// Adds `weight` times `noise` to the padded `values`, and returns the first place of the highest.
int32_t place_of_highest(std::span<float> values, const float* noise, float weight);

/// Sets `sum` to that of some `rows` of a table whose rows are as long as it.
void sum_rows(std::span<const int32_t> rows, const float* table, std::span<float> sum);

}  // namespace ratesynth::methods::factors
