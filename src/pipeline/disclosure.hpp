#pragma once

#include "ratesynth/model/model.hpp"
#include "ratesynth/store/manifest.hpp"

namespace ratesynth::pipeline {

/// What the dataset of this model and plan can reveal. It quotes no text of the reference.
store::Disclosure disclosure_of(const model::Model& model, const store::DatasetPlan& plan);

}  // namespace ratesynth::pipeline
