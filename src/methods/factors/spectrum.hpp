#pragma once

#include "ratesynth/core/interactions.hpp"
#include "ratesynth/core/reference.hpp"

// The leading singular vectors of a scaled matrix, by subspace iteration.

namespace ratesynth::methods::factors {

/// Collective. A unit vector for each of this rank's users, near those of users with like items.
std::vector<float> embed_users(Collective& ranks, const Reference& reference,
                               std::span<const int64_t> item_counts, int32_t factor_count,
                               uint64_t seed);

/// Collective, over the ranks' shares of a sample. The share of the squared entries that the
/// leading singular values hold, once every row has unit length. It measures how much users have in
/// common.
double leading_energy(Collective& ranks, const Interactions& rows, uint64_t seed);

/// How often two of the first `users` have the same two items, each user weighted against their
/// degree so that a few heavy ones do not decide it. It sees the small circles of a sparse
/// reference, which the leading singular values miss.
double shared_pairs(const Interactions& rows, int64_t users);

/// As many of the first users as have `most_overlaps`.
int64_t users_for_shared_pairs(const Interactions& rows);

}  // namespace ratesynth::methods::factors
