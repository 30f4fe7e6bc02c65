#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "ratesynth/core/node_rows.hpp"
#include "ratesynth/model/method.hpp"

namespace ratesynth::model {

/// All ranks' shares of a sample, by user and by item.
struct SharedSample {
  /// Collective.
  SharedSample(Collective& all, const Interactions& mine);

  /// Of two users in one item. Counting them takes a step each.
  int64_t overlaps() const;
  /// Visits this rank's share of one user in `stride`.
  void for_own_users(int64_t stride, const std::function<void(int64_t user)>& visit) const;

  Collective& ranks;
  NodeRows rows;
  NodeRows users_of;
};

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
