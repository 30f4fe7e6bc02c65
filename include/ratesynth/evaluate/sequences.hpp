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

/// The share of the events in each of the week's 168 hours, from Monday in UTC.
Values week_shares(const Users& users);
/// For each item with 10 events, the seconds that the middle half of them spans.
Values lives_of(const Users& users);
Figure median_life(const Users& users);
/// The share of the events that are of their day's ten leading items.
double top_ten_share(const Users& users);
/// Among the items with 20 real events, the share of events that come over a day before the first.
Figure early_share(const Users& users, const Users& real);
/// The least time between two events that are not at once, such as a day in a log of dates.
double tick_of(const Users& users);

}  // namespace ratesynth::evaluate
