#pragma once

#include "ratesynth/generate/generator.hpp"
#include "ratesynth/store/manifest.hpp"

// What a dataset will cost, from encoding a few of its users in memory. The generator follows the
// plan.
namespace ratesynth::pipeline {

struct Sizes {
  /// Exact, unless the users are too many to count.
  double mean_degree = 0;
  // In bytes.
  double beside_shards = 0;
  double for_each_shard = 0;
  double for_each_interaction = 0;

  double of_shards(int64_t shards, int64_t users) const {
    return static_cast<double>(shards) * for_each_shard +
           static_cast<double>(users) * mean_degree * for_each_interaction;
  }
  double of_dataset(const store::DatasetPlan& plan) const {
    return beside_shards + of_shards(plan.shards(), plan.users);
  }
};

/// The same on any machine.
Sizes probe_sizes(const model::Model& model, generate::Generator& generator,
                  const store::DatasetPlan& plan, bool is_thorough);

/// The processor's seconds to make and encode one user. It takes all the memory that writing would.
double probe_seconds(const model::Model& model, generate::Generator& generator,
                     const store::DatasetPlan& plan);

}  // namespace ratesynth::pipeline
