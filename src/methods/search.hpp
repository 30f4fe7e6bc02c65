#pragma once

#include <cstdint>
#include <functional>

#include "ratesynth/core/log.hpp"

namespace ratesynth::methods {

struct Search {
  double start;
  double least;
  double most;
  /// The factor of a step.
  double stride;
  /// An excess this small ends the search.
  double tolerance;
  int32_t most_interpolations;
};

/// The positive setting at which `excess`, which rises with it and is noisy, is about zero. Steps
/// away from the start until zero is bracketed, and then interpolates; or stops at a bound.
double find_setting(const Search& search, const std::function<double(double)>& excess, Log& log);

}  // namespace ratesynth::methods
