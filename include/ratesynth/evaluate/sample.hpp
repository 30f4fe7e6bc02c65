#pragma once

#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/reference.hpp"

namespace ratesynth::evaluate {

constexpr int64_t default_sample_users = 10'000;

/// The real users that an evaluation looks at, in the reference's order, over the items they have.
struct Sample {
  Interactions rows;
  Vocabulary item_ids;
};

/// Collective. Every rank gets the same random `most_users`, or all. It takes fewer if they would
/// have more than 2 million interactions, or 200 for each of `most_users` if that is more.
Sample gather_sample(Collective& ranks, const Reference& reference, int64_t most_users,
                     uint64_t seed);

/// For each of `ids`, its index in `known`, which is in canonical order. Those that are not there
/// get new numbers from `known.size()` on.
std::vector<int32_t> match_ids(const Vocabulary& ids, const Vocabulary& known);

/// `rows` with item i as `numbers[i / variants]`, in a catalogue of `item_count`. A user with two
/// variants of one item keeps the first, and empty rows are dropped.
Interactions renumbered(const Interactions& rows, const std::vector<int32_t>& numbers,
                        int32_t variants, int32_t item_count);

}  // namespace ratesynth::evaluate
