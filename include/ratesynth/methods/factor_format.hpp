#pragma once

#include "ratesynth/core/range.hpp"

// The shape of a factor model. Stored models depend on these numbers.
namespace ratesynth::methods::factors {

/// The length of a user's vector and of an embedding: one AVX-512 vector.
constexpr int32_t usual_factors = 16;
/// A method that builds on this one may ask for a multiple of that, up to this.
constexpr int32_t most_factors = 48;
/// The further factors that explain only how a user rates.
constexpr int32_t rating_factors = 4;
/// Every user scores every embedding, so this sets the speed of generation.
constexpr int32_t max_embeddings = 1024;
/// With these limits no sum in the sampler overflows.
constexpr double least_sharpness = 1.0 / 8;
constexpr double most_sharpness = 4;
constexpr float bias_limit = 60;

/// A user's rating factors, their leniency and the log of their spread, in that order.
constexpr int32_t rating_traits = rating_factors + 2;
/// Ratings start as scores in [0, score_bins).
constexpr int32_t score_bins = 1 << 15;

/// Kernels work on arrays padded to this many elements, whatever the width of the processor's
/// vectors, so that every vector path computes the same numbers.
constexpr int32_t lane_block = 16;

constexpr int32_t padded(int64_t count) {
  return static_cast<int32_t>(round_up(count, lane_block));
}

}  // namespace ratesynth::methods::factors
