#include "ratesynth/sampling/alias_table.hpp"

#include <bit>
#include <numeric>

namespace ratesynth::sampling {

AliasTable::AliasTable(std::span<const uint32_t> weights)
    : entries_(std::bit_ceil(weights.size() + 1)) {
  constexpr int64_t all_bits = int64_t{1} << 32;
  const int64_t buckets = std::ssize(entries_);
  const int64_t capacity = all_bits / buckets;
  const int64_t total = std::accumulate(weights.begin(), weights.end(), int64_t{0});
  const int64_t scale = all_bits / total;
  const auto mass_of = [&](int64_t outcome) {
    if (outcome < std::ssize(weights)) return weights[outcome] * scale;
    return outcome == rejected() ? all_bits - total * scale : 0;
  };
  const auto next_with = [&](int64_t from, bool heavy) {
    while (from < buckets && (mass_of(from) >= capacity) != heavy) ++from;
    return from;
  };
  const auto fill = [&](int64_t bucket, int64_t own_mass, int64_t donor) {
    entries_[bucket] = static_cast<uint32_t>(own_mass * buckets + donor);
  };

  // A full bucket names itself, since its threshold would not fit.
  std::iota(entries_.begin(), entries_.end(), 0U);
  // One sweep: the current heavy outcome tops up light ones until it is light itself.
  int64_t heavy = next_with(0, true);
  int64_t left = mass_of(heavy);
  for (int64_t light = next_with(0, false); light < buckets; light = next_with(light + 1, false)) {
    fill(light, mass_of(light), heavy);
    left -= capacity - mass_of(light);
    while (left < capacity) {
      const int64_t next = next_with(heavy + 1, true);
      fill(heavy, left, next);
      left += mass_of(next) - capacity;
      heavy = next;
    }
  }
}

}  // namespace ratesynth::sampling
