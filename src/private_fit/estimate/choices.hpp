#pragma once

#include "private_fit/statistics.hpp"
#include "ratesynth/methods/factor_model.hpp"

namespace ratesynth::private_fit {

/// Embeddings, one Gaussian over user vectors and a sharpness, with which trial users give about
/// the same measurements as the real ones did. `model` has its degrees and its seed.
methods::factors::FactorModel match_choices(const Statistics& noisy, const model::Model& model);

}  // namespace ratesynth::private_fit
