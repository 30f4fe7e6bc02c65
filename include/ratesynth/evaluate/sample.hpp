#pragma once

#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/reference.hpp"
#include "ratesynth/evaluate/users.hpp"

namespace ratesynth::evaluate {

/// What a sample holds at most, unless more users are asked for.
constexpr int64_t most_sample_users = 100'000;
constexpr int64_t most_sample_interactions = 2'000'000;
/// With fewer users for the average item, pairs of items too seldom meet.
constexpr int64_t ample_item_users = 50;

/// The real users that an evaluation looks at, in the reference's order, over the items they have.
struct Sample {
  Users users;
  Vocabulary item_ids;
  /// A report shows no value that fewer users have.
  int64_t min_users = 1;
};

/// Collective. Every rank gets the same random `most_users`, or all. It takes fewer if they would
/// have more than 2 million interactions, or 200 for each of `most_users` if that is more. Without
/// `most_users` it takes 10,000, and goes on until the items have `ample_item_users`.
Sample gather_sample(Collective& ranks, const Reference& reference,
                     std::optional<int64_t> most_users, uint64_t seed);

/// For each of `ids`, its index in `known`. Those that are not there
/// get new numbers from `known.size()` on.
std::vector<int32_t> match_ids(const Vocabulary& ids, const Vocabulary& known);

}  // namespace ratesynth::evaluate
