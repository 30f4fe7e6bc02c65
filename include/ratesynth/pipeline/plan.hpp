#pragma once

#include "ratesynth/core/log.hpp"
#include "ratesynth/core/reference.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/pipeline/dataset_request.hpp"

namespace ratesynth::pipeline {

/// Collective. Refuses what would be past a limit with any model of this reference.
void check_limits(Collective& ranks, DatasetRequest request, const Reference& reference);

/// Completes the plan, and refuses one that is past a limit.
store::DatasetTarget plan_dataset(const DatasetRequest& request, const model::Model& model,
                                  Log& log);

/// Of the ids and labels that the plan's text files change, to keep them from being formulas.
void warn_of_apostrophes(const store::DatasetPlan& plan, const model::Model& model, Log& log);

generate::GeneratorOptions generator_options(const store::DatasetPlan& plan);

}  // namespace ratesynth::pipeline
