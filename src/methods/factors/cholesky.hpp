#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace ratesynth::methods::factors {

/// Replaces the lower triangle of a symmetric `matrix`, stored row by row, with its Cholesky root.
/// A direction with less than `least_variance` left gets a column of zeros, so singular matrices
/// are fine. Eigen's would sum in an order that follows the compiler's vector width.
inline void take_cholesky_root(std::vector<double>& matrix, int32_t size, double least_variance) {
  for (int32_t row = 0; row < size; ++row) {
    for (int32_t column = 0; column <= row; ++column) {
      double rest = matrix[row * size + column];
      for (int32_t before = 0; before < column; ++before) {
        rest -= matrix[row * size + before] * matrix[column * size + before];
      }
      const double pivot = matrix[column * size + column];
      if (column == row) {
        rest = rest > least_variance ? std::sqrt(rest) : 0;
      } else {
        rest = pivot > 0 ? rest / pivot : 0;
      }
      matrix[row * size + column] = rest;
    }
  }
}

}  // namespace ratesynth::methods::factors
