#pragma once

#include "ratesynth/generate/generator.hpp"
#include "ratesynth/store/manifest.hpp"

namespace ratesynth::pipeline {

struct SizeEstimate {
  // Exact, unless the users are too many to count.
  double interactions = 0;
  double events = 0;
  // In bytes.
  double beside_shards = 0;
  /// A part of that.
  double item_table = 0;
  double for_each_shard = 0;
  double for_each_user = 0;

  double of_shards(int64_t shards, int64_t users) const {
    return static_cast<double>(shards) * for_each_shard +
           static_cast<double>(users) * for_each_user;
  }
  double of_dataset(const store::DatasetPlan& plan) const {
    return beside_shards + of_shards(plan.shards(), plan.users);
  }
};

/// From counting the users' entries and encoding a few in memory, with a generator that follows the
/// plan. It is the same on any machine.
SizeEstimate estimate_size(const model::Model& model, generate::Generator& generator,
                           const store::DatasetPlan& plan, bool is_thorough);

}  // namespace ratesynth::pipeline
