#pragma once

#include <cstdint>

// Every tuned number behind order, times and repeats. docs/events.md names the datasets that they
// were chosen on.
namespace ratesynth::methods::links {

// ---- Stored models depend on these.

/// A cache line of them, looked up all at once.
constexpr int64_t most_successors = 16;
/// More would leave too few real users behind each.
constexpr int64_t eras = 16;
constexpr int64_t history_parts = 4;
constexpr int64_t shift_cells = 2048;
/// Of a span. Times are drawn in 32 bits, so one of over 68 years has ticks of several seconds.
constexpr int64_t most_ticks = INT32_MAX;
/// An item's turn in a history: these times its lateness, its season and its debut, plus luck.
constexpr float lateness_weight = 0.5;
constexpr float season_weight = 3;
constexpr float debut_key = 0.5;
/// Logistic luck of this size for each doubling of the odds spreads an item over most of a history.
/// Luck with close bounds would end every long history with one of the few latest items.
constexpr float luck_in_a_doubling = 29.5;
constexpr int luck_bits = 10;
/// A user cannot have ended before their newest item came out, which their mean season hides.
constexpr float debut_weight = 0.5;
constexpr int64_t return_rate_unit = 64;
/// Of returning to an item, each of which succeeds by its stickiness. The last one always does.
constexpr int32_t most_return_tries = 4;

// ---- The fit.

/// One item follows another within this many steps, each with a weight of 1 / step.
constexpr int64_t most_steps = 3;
/// The users that every rank holds to learn from, and those among them that trials are compared
/// with.
constexpr int64_t most_sampled_events = 2'000'000;
constexpr int64_t most_compared_events = 250'000;
constexpr double least_sampled_users = 200;
/// An item's figures are shrunk towards the common ones, as if this many more users had had those.
constexpr double prior_item_users = 2;
/// A period's end is the mean time of at least this many events, on a grid with this many steps
/// between the quartiles. Without the grid, one user's burst of events would give their second.
constexpr int64_t least_period_events = 8;
constexpr int64_t grains_in_middle_half = 2048;
/// A context with fewer gaps takes those of its whole pace.
constexpr int64_t least_context_gaps = 8;
/// A unit is the tick if this share of the gaps are whole numbers of it. Clock changes spoil a few.
constexpr double least_round_share = 0.9;
/// Synthetic users are drawn again and again, until they have this many interactions or are this
/// many for each real one. Beyond that, the real users' own noise decides.
constexpr int64_t least_twin_interactions = 1'000'000;
constexpr int64_t most_twin_copies = 12;
/// Order is compared on this many of each user's latest events, and down to this rank.
constexpr int64_t foreseen_events = 3;
constexpr double last_foreseen_rank = 40;
/// Of an item in that comparison, which bounds its time.
constexpr int64_t most_followers = 128;
/// A chance is sought to within 1 / 2 to this.
constexpr int32_t chance_halvings = 6;

}  // namespace ratesynth::methods::links
