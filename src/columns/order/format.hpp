#pragma once

#include <cstdint>

// What the stored tables of order, times and repeats mean. Stored models depend on these numbers.
namespace ratesynth::columns {

/// A cache line of them, looked up all at once.
constexpr int64_t most_successors = 16;
/// More would leave too few real users behind each.
constexpr int64_t eras = 16;
constexpr int64_t history_parts = 4;
constexpr int64_t day_seconds = 86'400;
constexpr int64_t week_seconds = 7 * day_seconds;
constexpr int64_t week_hours = week_seconds / 3600;
/// A gap as long as this ends a session.
constexpr int64_t session_seconds = 1800;
/// Each of 255 periods has 2 to this many moments, and a cell 2 to the second.
constexpr int period_bits = 23;
constexpr int cell_bits = 15;
constexpr int32_t moments = 255 << period_bits;
/// Each is shorter than the last by the root of 2.
constexpr int32_t life_kinds = 32;
/// Added to the kind of an item whose windows are never waived.
constexpr int32_t firm_mark = 128;
constexpr int64_t most_halvings = 15;
/// To sharpen a wider window would move much traffic to earlier times.
constexpr int64_t most_blunt_halvings = 3;
/// An event may miss its window by this share of the traffic, or by half a day, to join a session.
constexpr double most_slack = 0.01;
/// With the strongest habit, a user's usual hours leave out this share of the day's traffic.
constexpr double band_narrowing = 0.95;
/// Periods end on a grid with this many steps between the quartiles. Without it, one user's burst
/// of events would give their second.
constexpr int32_t grains_in_middle_half = 2048;
/// Of a span. Times are drawn in 32 bits, so one of over 68 years has ticks of several seconds.
constexpr int64_t most_ticks = INT32_MAX;
/// A longer span has no rhythm.
constexpr int64_t most_rhythmic_seconds = most_ticks - 4 * week_seconds;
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
/// Of users' returns for each item, and of items' stickiness. Each is a factor of 2 wide.
constexpr int64_t return_classes = 9;

}  // namespace ratesynth::columns
