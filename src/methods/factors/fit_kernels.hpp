#pragma once

#include <cstdint>
#include <span>

// The fit's inner loops. Each gives the same bits on every vector path.

namespace ratesynth::methods::factors {

/// result (rows x columns) = start (one row) + left (rows x depth) * right (depth x columns),
/// summed in the order of depth. `rows` is a multiple of `product_rows`, and `columns` is padded.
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
/// the first `head`, and otherwise e^x, in units of 1 / count_unit. Returns their sum.
int64_t expect_counts(std::span<float> scores, float activity, int32_t head);

/// Adds `weight` times `noise` to the padded `values`, and returns the first place of the highest.
int32_t place_of_highest(std::span<float> values, const float* noise, float weight);

// Both take tables with a row as long as `vector` for each item from `first_item` on.
void add_to_items(std::span<const int64_t> vector, std::span<const int32_t> items,
                  int32_t first_item, int64_t* table);
void add_from_items(std::span<float> vector, std::span<const int32_t> items, int32_t first_item,
                    const float* table);

}  // namespace ratesynth::methods::factors
