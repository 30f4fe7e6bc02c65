#pragma once

#include <cstdint>
#include <vector>

#include "ratesynth/model/fields.hpp"

namespace ratesynth::model {

/// What a private fit promises: adding or removing one user changes the distribution of the model
/// by at most (epsilon, delta). Any other fit leaves it empty.
struct Guarantee {
  double epsilon = 0;
  double delta = 0;
  /// The part of delta that pays for naming items; 0 with a public catalogue.
  double selection_delta = 0;
  /// The ledger: each measurement, and its sensitivity over the deviation of its noise.
  Vocabulary steps;
  std::vector<float> mus;
  /// A hash of the options, and of nothing in the log. It tells a repeated fit from a new one.
  uint64_t options_hash = 0;

  explicit operator bool() const { return epsilon > 0; }
  bool operator==(const Guarantee&) const = default;

  void list(Fields& add) {
    add("epsilon", epsilon);
    add("delta", delta);
    add("selection_delta", selection_delta);
    add("steps", steps);
    add("mus", mus);
    add("options_hash", options_hash);
  }
};

}  // namespace ratesynth::model
