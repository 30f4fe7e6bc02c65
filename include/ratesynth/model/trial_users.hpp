#pragma once

#include "ratesynth/model/method.hpp"

namespace ratesynth::model {

/// Synthetic users for calibration, spread evenly over the model's clusters and degrees.
class TrialUsers {
 public:
  /// As many as have about `interactions` among them, within bounds that keep a trial quick.
  TrialUsers(const Model& model, int64_t interactions);

  static TrialUsers exactly(const Model& model, int64_t users);

  int64_t users() const { return users_; }
  /// Draws this rank's share, a block at a time. Each `round` has other random numbers.
  void draw(const Collective& ranks, ItemSampler& sampler, int32_t round,
            const std::function<void(const Interactions&)>& visit) const;

 private:
  const Model& model_;
  int64_t users_;
};

/// This rank's real users to compare trial users with, each with the chance `share`: their rows
/// without ratings, and their clusters if `cluster_of` has those of this rank's users.
UserBlock sample_users(const Reference& reference, double share, uint64_t seed,
                       std::span<const int32_t> cluster_of = {});

/// Sizes the arrays of a block that has its clusters and offsets, and fills them.
void draw_block(ItemSampler& sampler, UserBlock& block);

}  // namespace ratesynth::model
