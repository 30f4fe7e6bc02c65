#pragma once

#include <array>
#include <cstdint>

// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".

namespace ratesynth::philox {

constexpr uint32_t rounds = 10;
constexpr std::array<uint32_t, 2> multipliers{0xD2511F53, 0xCD9E8D57};

/// The key's low (0) or high (1) half in a round.
constexpr uint32_t round_key(uint64_t key, int half, uint32_t round) {
  constexpr std::array<uint32_t, 2> steps{0x9E3779B9, 0xBB67AE85};
  return static_cast<uint32_t>(key >> 32 * half) + round * steps[half];
}

constexpr std::array<uint32_t, 4> scramble(std::array<uint32_t, 4> counter, uint64_t key) {
  for (uint32_t round = 0; round < rounds; ++round) {
    const uint64_t first = uint64_t{multipliers[0]} * counter[0];
    const uint64_t second = uint64_t{multipliers[1]} * counter[2];
    counter = {static_cast<uint32_t>(second >> 32) ^ counter[1] ^ round_key(key, 0, round),
               static_cast<uint32_t>(second),
               static_cast<uint32_t>(first >> 32) ^ counter[3] ^ round_key(key, 1, round),
               static_cast<uint32_t>(first)};
  }
  return counter;
}

}  // namespace ratesynth::philox
