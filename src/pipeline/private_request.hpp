#pragma once

#include "ratesynth/pipeline/fit.hpp"

// What a private fit needs around it. Both are collective.
namespace ratesynth::pipeline {

/// Nobody knows what its anonymous items stand for, so their real ids are the anonymous ones.
Fitted fit_privately(Collective& ranks, Reference reference, FitRequest request, Log& log);

/// Fits and saves, unless the same command has already saved its model: each fit spends budget.
model::Model fit_privately_once(Collective& ranks, FitRequest request, Log& log);

}  // namespace ratesynth::pipeline
