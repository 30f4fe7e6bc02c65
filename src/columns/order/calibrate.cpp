#include <algorithm>
#include <cmath>
#include <numeric>

#include "columns/order/fit_steps.hpp"
#include "columns/order/sequencer.hpp"

namespace ratesynth::columns {
namespace {

/// Of some users' events, with the number of items in the catalogue.
using Measure = double (*)(const Events& events, Range users, int32_t items);

double whole_next_item_score(const Events& visits, Range users, int32_t items) {
  return next_item_score(visits, users, items, 1);
}

double far_share_of_next_item_score(const Events& visits, Range users, int32_t items) {
  return next_item_score(visits, users, items, 2) /
         (1 + whole_next_item_score(visits, users, items));
}

double share_of_repeats_at_once(const Events& events, Range users, int32_t /*items*/) {
  double repeats = 0;
  for (int64_t user = users.begin; user < users.end; ++user) {
    const std::span<const int32_t> items = events.items_of(user);
    for (size_t place = 1; place < items.size(); ++place)
      repeats += items[place - 1] == items[place] ? 1 : 0;
  }
  return repeats / static_cast<double>(events.offsets[users.end] - events.offsets[users.begin]);
}

/// The mean of a figure of the gaps that have one.
double mean_over_gaps(const Events& events, Range users, std::optional<double> (*figure)(int64_t)) {
  const std::span<const int64_t> times = events.times();
  double sum = 0;
  double count = 0;
  for (int64_t user = users.begin; user < users.end; ++user) {
    for (int64_t entry = events.offsets[user] + 1; entry < events.offsets[user + 1]; ++entry) {
      const std::optional<double> value = figure(times[entry] - times[entry - 1]);
      sum += value.value_or(0);
      count += value ? 1 : 0;
    }
  }
  return sum / std::max(count, 1.0);
}

double share_within_sessions(const Events& events, Range users, int32_t /*items*/) {
  return mean_over_gaps(
      events, users, [](int64_t gap) { return std::optional(gap < session_seconds ? 1.0 : 0.0); });
}

double stay(const Events& events, Range users, int32_t /*items*/) {
  double sum = 0;
  const std::span<const int64_t> times = events.times();
  for (int64_t user = users.begin; user < users.end; ++user)
    sum += static_cast<double>(times[events.offsets[user + 1] - 1] - times[events.offsets[user]]);
  return sum;
}

double brevity(const Events& events, Range users, int32_t items) {
  return -stay(events, users, items);
}

/// What a cache gains from: the mean logarithm of how few events part each from its item's last.
double locality(const Events& events, Range users, int32_t items) {
  const std::span<const int64_t> times = events.times();
  std::vector<std::pair<int64_t, int32_t>> in_time_order;
  for (int64_t entry = events.offsets[users.begin]; entry < events.offsets[users.end]; ++entry)
    in_time_order.emplace_back(times[entry], events.items[entry]);
  std::ranges::stable_sort(in_time_order, {}, &std::pair<int64_t, int32_t>::first);
  std::vector<int64_t> lasts(items, -1);
  double sum = 0;
  double count = 0;
  for (int64_t place = 0; place < std::ssize(in_time_order); ++place) {
    const int64_t last = std::exchange(lasts[in_time_order[place].second], place);
    sum -= last >= 0 ? log_code(place - last) : 0;
    count += last >= 0 ? 1 : 0;
  }
  return sum / std::max(count, 1.0);
}

/// How near to the same time of day users come back, days later.
double punctuality(const Events& events, Range users, int32_t /*items*/) {
  return mean_over_gaps(events, users, [](int64_t gap) -> std::optional<double> {
    if (gap < 3 * day_seconds / 2) return {};
    const auto from_opposite = static_cast<double>(gap % day_seconds) - day_seconds / 2.0;
    return from_opposite * from_opposite;
  });
}

/// Compares the first users of the sample with equally many matched users at a time.
class Trials {
 public:
  Trials(const EventSample& sample, const model::Model& model, const Order& order)
      : sample_(sample),
        items_(model.items()),
        sequencer_(model, order, random_key(model.seed, Purpose("order trials"), 0)[0]) {
    const std::vector<int64_t>& ends = sample.events.offsets;
    users_ = std::max<int64_t>(
        1, std::ranges::upper_bound(ends, most_compared_events) - ends.begin() - 1);
    const int64_t copies =
        std::clamp<int64_t>(most_compared_events / ends.back(), 1, most_matched_copies);
    matched_.rows.add_rows(sample.matched.rows, {0, copies * users_});
  }

  /// Sets a chance of the order so that a measure which rises with it is `factor` times the
  /// sample's.
  void match(int64_t& chance, Measure measure, bool of_first_visits, double factor = 1) {
    const double real = factor * measure(of_first_visits ? sample_.first_visits : sample_.events,
                                         {0, users_}, items_);
    Range chances{0, 256};
    for (int32_t halving = 0; halving < chance_halvings; ++halving) {
      chance = std::midpoint(chances.begin, chances.end);
      sequencer_.arrange(matched_);
      if (of_first_visits) matched_.events = first_visits_of(matched_.events, items_);
      double surplus = 0;
      for (int64_t first = 0; first < matched_.rows.users(); first += users_)
        surplus += measure(matched_.events, {first, first + users_}, items_) - real;
      (surplus < 0 ? chances.begin : chances.end) = chance;
    }
    chance = chances.begin == 0 ? 0 : std::midpoint(chances.begin, chances.end);
  }

 private:
  const EventSample& sample_;
  int32_t items_;
  Sequencer sequencer_;
  int64_t users_;
  UserBlock matched_;
};

}  // namespace

void calibrate_order(const EventSample& sample, const model::Model& model, Order& order) {
  Trials trials(sample, model, order);
  const auto match_times = [&] {
    if (!order.rhythm.hours.empty()) trials.match(order.rhythm.habit, punctuality, false);
    if (!model.time_span.empty()) trials.match(order.lives.haste, share_within_sessions, false);
  };
  const auto match_returns = [&] {
    if (model.has_repeats())
      trials.match(order.returns.again_chance, share_of_repeats_at_once, false);
  };
  // Each sways the others a little.
  match_returns();
  if (!model.time_span.empty()) {
    const int64_t least = order.lives.firmness;
    trials.match(order.lives.firmness, stay, false, most_overstay);
    order.lives.firmness = std::max(order.lives.firmness, least);
    trials.match(order.lives.brevity, brevity, false);
  }
  match_times();
  Succession& succession = order.succession;
  trials.match(succession.follow_chance, whole_next_item_score, true);
  trials.match(succession.branch_chance, far_share_of_next_item_score, true);
  trials.match(succession.follow_chance, whole_next_item_score, true);
  match_times();
  match_returns();
  if (!model.time_span.empty()) trials.match(order.lives.sharpness, locality, true, most_dispersal);
}

}  // namespace ratesynth::columns
