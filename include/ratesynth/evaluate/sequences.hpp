#pragma once

#include "ratesynth/evaluate/distributions.hpp"
#include "ratesynth/evaluate/splits.hpp"
#include "ratesynth/evaluate/top_n.hpp"

// What order, repeats and times add to a dataset. Results are plain bytes of a fixed size.

namespace ratesynth::evaluate {

constexpr int32_t next_item_list_length = 20;

struct OrderShape {
  /// The share of last items that the next-item recommender finds, having learnt from the others.
  double hit_rate = 0;
  /// The same after each user's events are shuffled.
  double shuffled_hit_rate = 0;
  /// Of the events, those whose item the user had before.
  double repeat_share = 0;
  double events_a_user = 0;
  double items_a_user = 0;
  /// The place in a history, from 1 and in doubling steps, against the share of repeats there.
  Curve repeats;
};

/// `users` has order. With `offers_repeats`, the recommender may offer what a user already has.
OrderShape order_shape_of(const Users& users, bool offers_repeats, uint64_t seed);

/// The outsiders' next-item hit rate after learning from `synthetic`, which was learnt from the
/// members and has as many users, over that after learning from them. Nothing if the latter is 0.
std::optional<double> next_item_transfer(const Halves& real, const Events& synthetic,
                                         bool offers_repeats);

struct TimeShape {
  // Kolmogorov-Smirnov distances. A gap lies between a user's consecutive events, and may be 0.
  double gap_distance = 0;
  double time_distance = 0;
  /// Of the median times of the items with 20 or more real events, if there are 3.
  std::optional<double> item_time_correlation;
  /// Seconds, with 0 drawn as 1, against the share of gaps up to that.
  Curve gaps;
  /// The middle of each of equal periods of the real span, against its share of the events.
  Curve activity;
};

/// Of `events`, against `real`, whose items they number alike and may add to. Both have times.
TimeShape time_shape_of(const Events& events, const Events& real);

inline constexpr std::array forecasting_algorithms{
    recommend::Algorithm::popular, recommend::Algorithm::userknn, recommend::Algorithm::itemknn};
using TimeSplitScores = std::array<TopNScores, forecasting_algorithms.size()>;

/// The time by which four fifths of the events have happened. There are some.
int64_t split_moment(const Events& real);

/// Trains on the events up to `moment`, and scores on the items that users take up after it.
TimeSplitScores run_time_split(const Users& users, int64_t moment, uint64_t seed);

}  // namespace ratesynth::evaluate
