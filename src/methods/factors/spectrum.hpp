#pragma once

#include "ratesynth/model/overlap.hpp"

// The leading singular vectors of a scaled matrix, by subspace iteration.

namespace ratesynth::methods::factors {

/// Collective. A unit vector for each of this rank's users, near those of users with like items.
std::vector<float> embed_users(Collective& ranks, const Reference& reference,
                               const ItemUsers& item_users, int32_t factor_count, uint64_t seed);

/// Collective, over the ranks' shares of a sample. The share of the squared entries that the
/// leading singular values hold, once every row has unit length. It measures how much users have in
/// common.
double leading_energy(Collective& ranks, Interactions rows, uint64_t seed);

/// Collective. How often one user in `stride` has the same two items as an earlier one, each user
/// weighted against their degree so that a few heavy ones do not decide it. It sees the small
/// circles of a sparse reference, which the leading singular values miss.
double shared_pairs(const model::SharedSample& sample, int64_t stride);

}  // namespace ratesynth::methods::factors
