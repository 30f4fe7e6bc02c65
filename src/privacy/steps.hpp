#pragma once

#include "ratesynth/core/random.hpp"
#include "ratesynth/privacy/protect.hpp"

// The steps of `protect`. Those that take `ranks` are collective.
namespace ratesynth::privacy {

inline uint64_t hash_of(uint64_t first, uint64_t second) {
  return RandomStream(first, Purpose("hidden ids"), second).bits();
}

/// Hashes of an item that its id has no part in. Items with equal ones are interchangeable.
struct Fingerprint {
  /// Of who has it.
  int64_t users;
  /// Of how they rate it and where in their histories it comes.
  int64_t details;

  uint64_t hash(uint64_t key) const { return hash_of(hash_of(key, users), details); }
};

LookupTable<Fingerprint> fingerprints_of(Collective& ranks, const Reference& reference);

/// Leaves the reference with only these items, in this order, and without the users who have none.
void keep_items(Collective& ranks, std::span<const int32_t> items, Reference& reference);

/// Sets the `rare_items` and the `real_ids`.
void anonymize_items(Collective& ranks, const Options& options, std::span<const Fingerprint> prints,
                     Reference& reference, Protection& protection);

/// Thins the longest histories at random, to as many items and events as `min_users` users have.
void bound_histories(Collective& ranks, int64_t min_users, std::span<const Fingerprint> prints,
                     Reference& reference);

/// Moves the earliest and the latest times into the span that `min_users` users reach.
void bound_times(Collective& ranks, int64_t min_users, Reference& reference);

/// Replaces each rating that fewer than `min_users` users gave by a near one that enough did.
void pool_rating_levels(Collective& ranks, int64_t min_users, Reference& reference);

}  // namespace ratesynth::privacy
