#pragma once

#include "private_fit/statistics.hpp"
#include "ratesynth/core/log.hpp"

namespace ratesynth::private_fit {

/// A latent model with one cluster. It never sees the log, so it may do anything.
model::Model build_model(const Statistics& noisy, uint64_t seed, Log& log);

}  // namespace ratesynth::private_fit
