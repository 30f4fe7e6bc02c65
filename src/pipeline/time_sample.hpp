#pragma once

#include "ratesynth/pipeline/generate.hpp"

// What a sample of a dataset's users tells of its times. The generator follows the plan.
namespace ratesynth::pipeline {

/// `DatasetPlan::time_cuts` for shards of about equally many events. Datasets are repaired by them,
/// so a change needs a new `generate::revision`.
std::vector<int64_t> even_time_cuts(const model::Model& model, generate::Generator& generator,
                                    const store::DatasetPlan& plan);

/// Of a dataset that has so many events.
EventRates event_rates(const model::Model& model, generate::Generator& generator,
                       const store::DatasetPlan& plan, double events);

}  // namespace ratesynth::pipeline
