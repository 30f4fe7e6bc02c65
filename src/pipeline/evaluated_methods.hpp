#pragma once

#include "ratesynth/pipeline/evaluate.hpp"

namespace ratesynth::pipeline {

/// Collective. Fits the request's method and the table's others on the `real` users of the sample,
/// sets the report's study and adds its notes.
void study_methods(Collective& ranks, const EvaluateRequest& request, const evaluate::Users& real,
                   evaluate::Report& report, Log& log);

}  // namespace ratesynth::pipeline
