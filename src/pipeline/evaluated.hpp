#pragma once

#include "ratesynth/pipeline/evaluate.hpp"
#include "ratesynth/store/dataset_reader.hpp"

// The two kinds of study. Both are collective, set the report's study and add its notes.

namespace ratesynth::pipeline {

/// Fits the request's method and the table's others on the sample.
void study_methods(Collective& ranks, const EvaluateRequest& request,
                   const evaluate::Sample& sample, evaluate::Report& report, Log& log);

/// Judges an existing dataset, whose items have the `real_ids`.
void study_folder(Collective& ranks, const store::DatasetReader& reader, const Vocabulary& real_ids,
                  const evaluate::Sample& sample, evaluate::Report& report, Log& log);

}  // namespace ratesynth::pipeline
