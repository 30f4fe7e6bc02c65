#pragma once

#include <cstdint>

// What the stored tables of order, times and repeats mean. Stored models depend on these numbers.
namespace ratesynth::columns {

/// A cache line of them, looked up all at once.
constexpr int64_t most_successors = 16;
/// More would leave too few real users behind each.
constexpr int64_t eras = 16;
constexpr int64_t history_parts = 4;
constexpr int64_t shift_cells = 2048;
/// Periods end on a grid with this many steps between the quartiles. Without it, one user's burst
/// of events would give their second.
constexpr int32_t grains_in_middle_half = 2048;
/// Of a span. Times are drawn in 32 bits, so one of over 68 years has ticks of several seconds.
constexpr int64_t most_ticks = INT32_MAX;
/// An item's turn in a history: these times its lateness, its season and its debut, plus noise.
constexpr float lateness_weight = 0.5;
constexpr float season_weight = 3;
constexpr float debut_key = 0.5;
/// Logistic noise of this size for each doubling of the odds spreads an item over most of a
/// history. Noise with close bounds would end every long history with one of the few latest items.
constexpr float noise_in_a_doubling = 29.5;
constexpr int noise_bits = 10;
/// A user cannot have ended before their newest item came out, which their mean season hides.
constexpr float debut_weight = 0.5;
constexpr int64_t return_rate_unit = 64;
/// Of returning to an item, each of which succeeds by its stickiness. The last one always does.
constexpr int32_t most_return_tries = 4;

}  // namespace ratesynth::columns
