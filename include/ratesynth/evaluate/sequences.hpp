#pragma once

#include "ratesynth/evaluate/distributions.hpp"
#include "ratesynth/evaluate/splits.hpp"

// What order, repeats and times add to a dataset. With `offers_repeats`, the next-item recommender
// may offer what a user already has.

namespace ratesynth::evaluate {

/// The share of last items that are among 20 recommended, after learning from the other events.
double next_item_hit_rate(const Events& events, bool offers_repeats);
/// Each user's items in a random order, and no columns.
Events shuffled_items(const Events& events, uint64_t seed);

/// The outsiders' next-item hit rate after learning from `synthetic`, which was learnt from the
/// members and has as many users, over that after learning from them. Nothing if the latter is 0.
Figure next_item_transfer(const Halves& real, const Events& synthetic, bool offers_repeats);

/// Of the events, those whose item the user had before.
inline double repeat_share(const Users& users) {
  return 1 - share_of(users.rows.size(), users.events.size());
}
/// The place in a history, from 1 and in doubling steps, against the share of repeats there.
Curve repeat_curve(const Users& users);

/// The seconds between each user's consecutive events.
Values gaps_of(const Users& users);
/// The middle of each of 40 equal periods of the real span, against its share of the events. Those
/// outside the span count in its first or its last period.
Curve activity_curve(const Users& users, const Users& real);

/// The time by which four fifths of the events have happened. There are some.
int64_t split_moment(const Events& real);

}  // namespace ratesynth::evaluate
