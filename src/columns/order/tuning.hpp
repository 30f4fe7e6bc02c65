#pragma once

#include <cstdint>

// Every tuned number behind the fit of order, times and repeats. docs/methods.md names the datasets
// that they were chosen on.
namespace ratesynth::columns {

/// One item follows another within this many steps, each with a weight of 1 / step.
constexpr int64_t most_steps = 3;
/// The users that every rank holds to learn from, and those among them that trials are compared
/// with.
constexpr int64_t most_sampled_events = 2'000'000;
constexpr int64_t most_compared_events = 250'000;
constexpr double least_sampled_users = 200;
/// An item's figures are shrunk towards the common ones, as if this many more users had had those.
constexpr double prior_item_users = 2;
/// Of one user to one item.
constexpr int32_t most_counted_returns = 15;
/// A period's end is the mean time of at least this many events.
constexpr int64_t least_period_events = 8;
/// An item arrives with the first of each so many of its users, or when it has enough of them.
constexpr int64_t users_for_an_early_one = 8;
/// By which an item's figures must differ from a classic's, for it to have a debut or to fade.
constexpr double least_deviations = 2;
/// Lives of these kinds are half and an eighth of a classic's. Between them, an item's windows come
/// to matter more than its users' sessions.
constexpr int32_t last_soft_kind = 2;
constexpr int32_t first_firm_kind = 6;
/// For the sake of the windows that could be waived, users may stay this much longer than real
/// ones.
constexpr double most_overstay = 1.05;
/// Lives are sharpened until the logarithms of the steps between an item's users are this near.
constexpr double most_dispersal = 1.03;
/// A context with fewer gaps or returns takes those of its whole pace or class.
constexpr int64_t least_context_codes = 8;
/// A unit is the tick if this share of the gaps are whole numbers of it. Clock changes spoil a few.
constexpr double least_round_share = 0.9;
/// Synthetic users are drawn again and again, until they have this many interactions or are this
/// many for each real one. Beyond that, the real users' own noise decides.
constexpr int64_t least_matched_interactions = 1'000'000;
constexpr int64_t most_matched_copies = 12;
/// Order is compared on this many of each user's latest events, and down to this rank.
constexpr int64_t predicted_events = 3;
constexpr double last_scored_rank = 40;
/// Of an item in that comparison, which bounds its time.
constexpr int64_t most_followers = 128;
/// A chance is sought to within 1 / 2 to this.
constexpr int32_t chance_halvings = 6;

}  // namespace ratesynth::columns
