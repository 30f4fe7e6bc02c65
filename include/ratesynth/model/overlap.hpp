#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "ratesynth/model/method.hpp"

namespace ratesynth::model {

/// How much synthetic users have in common, over how much equally many real ones have. 1 is best.
struct OverlapRatios {
  /// How strongly the other users tie each of a user's items to the rest of them.
  double pair_support = 1;
  /// The cosine to the most similar other user.
  double nearest_user = 1;

  double error() const { return std::abs(pair_support - 1) + std::abs(nearest_user - 1); }
};

/// Compares trial users with a bounded sample of the reference. No recommender is trained.
class OverlapBaseline {
 public:
  /// Collective.
  OverlapBaseline(Collective& ranks, const Reference& reference, uint64_t seed);

  /// Collective, and the same at any number of ranks. Asks the sampler for the same users each
  /// time.
  OverlapRatios compare(const Model& model, ItemSampler& sampler) const;

 private:
  Collective& ranks_;
  int64_t users_ = 0;
  /// A user in this many is measured against all the others.
  int64_t stride_ = 1;
  int64_t copies_ = 1;
  double strong_support_ = 0;
  OverlapRatios real_;
};

}  // namespace ratesynth::model
