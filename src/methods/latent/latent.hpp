#pragma once

#include "ratesynth/methods/factor_model.hpp"

namespace ratesynth::methods::latent {

/// A calibrated factor model, alone. docs/methods.md describes the method.
extern const model::Method method;

/// Collective. The last step of the fit, after `calibrate_choices`.
std::shared_ptr<model::ItemModel> finish(Collective& ranks, const model::Model& model,
                                         factors::FactorModel fitted, Log& log);

}  // namespace ratesynth::methods::latent
