#pragma once

#include "ratesynth/model/method.hpp"

namespace ratesynth::methods::automatic {

/// Fits the latent method or the links method, whichever gives users more like the real ones.
extern const model::Method method;

}  // namespace ratesynth::methods::automatic
