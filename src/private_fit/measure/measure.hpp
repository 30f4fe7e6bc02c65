#pragma once

#include "private_fit/measure/mechanism.hpp"
#include "private_fit/statistics.hpp"
#include "ratesynth/private_fit/fit.hpp"

namespace ratesynth::private_fit {

/// Collective. Spends the whole budget. Only this folder ever sees the reference.
Statistics measure(Collective& ranks, Reference reference, const Options& options,
                   Mechanism& mechanism, Log& log);

}  // namespace ratesynth::private_fit
