#pragma once

#include "ratesynth/evaluate/users.hpp"

namespace ratesynth::evaluate {

/// Both parts have a row, perhaps empty, for every user, and no rating values.
struct Split {
  Interactions training;
  Interactions test;
};

/// Sends each interaction to the test part with probability 0.2.
Split split_interactions(const Interactions& rows, uint64_t seed);

/// Trains on the events up to `moment`, and tests those users who have some on their later items.
Split split_by_time(const Users& users, int64_t moment);

/// How many users get recommendations: 10,000, or more of them where the catalogue is small.
int64_t scored_users(int64_t users, int64_t items);

/// The same training rows, with a test row for only a random `scored_users` of them, who come
/// first.
Split with_bounded_test(Split split, uint64_t seed);

struct Halves {
  /// The users to fit on; the odd one is here.
  Users members;
  Users outsiders;
};

Halves split_users(const Users& users, uint64_t seed);
/// Up to 16, and fewer of a large log, where chance matters less and costs more to measure.
std::vector<Halves> halvings_of(const Users& users, uint64_t seed);

/// `count` different numbers below `total`, or all of them, in random order. Memory follows
/// `count`, and a smaller count gives a prefix of a larger.
std::vector<int64_t> random_users(int64_t total, int64_t count, uint64_t seed);

/// The paper's unclustered baseline: as many draws as `rows` has interactions, each of a user by
/// activity and an item by popularity. Repeated pairs and users left with nothing are dropped.
Interactions unclustered_baseline(const Interactions& rows, uint64_t seed);

}  // namespace ratesynth::evaluate
