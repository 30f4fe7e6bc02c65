#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "ratesynth/core/interactions.hpp"
#include "ratesynth/methods/factor_format.hpp"

// The fit's inner loops. Each gives the same bits on every vector path.

namespace ratesynth::methods::factors {

/// The bits of a float that hold its sign, its exponent and 12 significant digits.
constexpr uint32_t coarse_bits = 0xFFFFF000;

/// Two such numbers have an exact product, so it does not matter whether a processor fuses it with
/// the addition.
inline float coarse(float value) {
  constexpr float unit = 1 << 16;
  // Adding this drops what lies below the unit, so that no product is too small to be exact.
  const float whole = value * unit + 0x1.8p23F - 0x1.8p23F;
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

/// Expected counts are whole multiples of 1 / count_unit. With this limit, a user's fit 32 bits.
constexpr float count_unit = 1 << 14;
constexpr float max_expected_count = 255;

/// With x = score + activity, turns each of the padded `scores` into e^x / (1 + e^x) if it is among
/// the first `head`, and otherwise e^x, roughly and in `coarse` units of 1 / count_unit. Returns
/// their sum.
int64_t expect_counts(std::span<float> scores, float activity, int32_t head);

constexpr int32_t batch_users = 32;
/// A user's product of a residual at its limit and a coordinate of 1, in a gradient's units.
constexpr float gradient_unit = 1 << 15;

/// Some of a batch of users.
struct GradientTerms {
  std::span<const float> user_vectors;
  int32_t factor_count;
  /// A row for each user, of whole numbers. They are overwritten.
  float* residuals;
  int32_t columns;
  /// A power of two. Residuals count as at most this, and coordinates as at most 4.
  float residual_limit;
  /// Room for a row for each factor.
  float* products;
};

/// Adds each user's residuals to `factor_count + 1` rows of `sums`: times each factor of their
/// vector, and then as they are. Each term is rounded by itself, so no sum depends on the batches.
void add_gradients(const GradientTerms& terms, int32_t* sums);

/// One step of Adam (Kingma and Ba 2015).
struct AdamStep {
  float rate;
  /// No coordinate goes past this.
  float limit;
};

/// Moves padded `coordinates` against their gradients. `moments` holds the means of those, and then
/// their mean squares.
void take_step(AdamStep step, const float* gradients, float* moments, std::span<float> coordinates);

/// Adds `weight` times `noise` to the padded `values`, and returns the first place of the highest.
int32_t place_of_highest(std::span<float> values, const float* noise, float weight);

/// Adds to a square of `sums`, at least on and below its diagonal, each row's products with itself,
/// scaled and rounded. Those are under 2^51.
void add_squares(std::span<const float> rows, int32_t width, double scale, int64_t* sums);

/// From each row, subtracts its first number times the first row of the square `steps`, then its
/// second times the second, and so on.
void eliminate(std::span<float> rows, int32_t width, const float* steps);

/// Sets `sum` to that of the rows of a table that one of the `lists` names. They are as long as it.
void sum_rows(const Interactions& lists, int64_t list, const float* table, std::span<float> sum);

}  // namespace ratesynth::methods::factors
