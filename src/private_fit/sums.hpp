#pragma once

#include <cstdint>
#include <vector>

#include "ratesynth/core/huge_pages.hpp"

namespace ratesynth::private_fit {

/// One user's part in a matrix of sums: the product of a sparse column and a dense row.
struct Contribution {
  /// Rising, and a weight for each.
  std::vector<int32_t> rows;
  std::vector<float> weights;
  std::vector<float> columns{1};

  void add(int32_t row, float weight) {
    rows.push_back(row);
    weights.push_back(weight);
  }
  void clear() {
    rows.clear();
    weights.clear();
    columns.assign(1, 1);
  }
};

/// The result of a measurement, in units of the most that one user can contribute.
struct NoisySums {
  /// Row by row.
  LookupTable<double> values;
  /// The deviation of each one's noise.
  double sigma = 0;
};

}  // namespace ratesynth::private_fit
