#pragma once

#include "ratesynth/core/log.hpp"
#include "ratesynth/model/model.hpp"
#include "ratesynth/store/manifest.hpp"

namespace ratesynth::pipeline {

/// What the dataset of this model and plan can reveal. It quotes no text of the reference.
store::Disclosure disclosure_of(const model::Model& model, const store::DatasetPlan& plan);

/// Says in one line what is protected, and warns of a model that reproduces real users.
void report_protection(const model::Model& model, Log& log);

}  // namespace ratesynth::pipeline
