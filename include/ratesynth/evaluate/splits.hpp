#pragma once

#include "ratesynth/core/interactions.hpp"

namespace ratesynth::evaluate {

/// Both parts have a row, perhaps empty, for every user, and no rating values.
struct Split {
  Interactions training;
  Interactions test;
};

/// Sends each interaction to the test part with probability 0.2.
Split split_interactions(const Interactions& rows, uint64_t seed);

struct Halves {
  /// The users to fit on; the odd one is here.
  Interactions members;
  Interactions outsiders;
};

Halves split_users(const Interactions& rows, uint64_t seed);

/// `count` different numbers below `total`, or all of them, in random order. Memory follows
/// `count`, and a smaller count gives a prefix of a larger.
std::vector<int64_t> random_users(int64_t total, int64_t count, uint64_t seed);

Interactions rows_of(const Interactions& rows, std::span<const int64_t> users);

/// The same rows over only the items that occur in them, in the same order.
Interactions without_unused_items(Interactions rows);

/// The paper's unclustered baseline: as many draws as `rows` has interactions, each of a user by
/// activity and an item by popularity. Repeated pairs and users left with nothing are dropped.
Interactions unclustered_baseline(const Interactions& rows, uint64_t seed);

}  // namespace ratesynth::evaluate
