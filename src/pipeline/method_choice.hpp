#pragma once

#include "ratesynth/model/method.hpp"

namespace ratesynth::pipeline {

/// Collective. Fits the latent method or the links method, whichever gives users more like the real
/// ones.
model::Fit fit_more_realistic(Collective& ranks, const Reference& reference,
                              const model::FitOptions& options, Log& log);

}  // namespace ratesynth::pipeline
