#pragma once

#include <cmath>

#include "ratesynth/model/method.hpp"

namespace ratesynth::model {

/// How many of a user's hidden items their nearest users put among their best 20. One ranking
/// favours rare items, as Item KNN does, and the other does not.
struct Recalls {
  double of_rare = 0;
  double of_popular = 0;

  // Of ratios to the real ones, for which 1 is best.
  double mean() const { return std::sqrt(of_rare * of_popular); }
  double error() const { return std::abs(of_rare - 1) + std::abs(of_popular - 1); }
};

/// Compares trial users with equally many real ones, of whom it takes a bounded sample.
class RecallBaseline {
 public:
  /// Collective.
  RecallBaseline(Collective& ranks, const Reference& reference, uint64_t seed);

  /// Collective, and the same at any number of ranks. The ratios to the real recalls. Asks the
  /// sampler for the same users each time.
  Recalls compare(const Model& model, ItemSampler& sampler) const;

 private:
  Collective& ranks_;
  int64_t users_ = 0;
  /// How often a comparison hides a fifth of some user's items.
  int64_t tests_ = 0;
  Recalls real_;
};

}  // namespace ratesynth::model
