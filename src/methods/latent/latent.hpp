#pragma once

#include "ratesynth/model/method.hpp"

namespace ratesynth::methods::latent {

/// A calibrated factor model, alone. docs/methods.md describes the method.
extern const model::Method method;

}  // namespace ratesynth::methods::latent
