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

/// The share of events that are not of their user's favourite item.
double variety(const Events& events, Range users, int32_t items) {
  std::vector<int32_t> visits(items);
  double favourites = 0;
  for (int64_t user = users.begin; user < users.end; ++user) {
    int32_t most = 0;
    for (const int32_t item : events.items_of(user)) most = std::max(most, ++visits[item]);
    for (const int32_t item : events.items_of(user)) visits[item] = 0;
    favourites += most;
  }
  return 1 -
         favourites / static_cast<double>(events.offsets[users.end] - events.offsets[users.begin]);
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
    matched_.rows.items.resize(matched_.rows.size() + model::row_slack);
  }

  /// Sets a chance of the order so that a measure which rises with it is as in the sample.
  void match(int64_t& chance, Measure measure, bool of_first_visits) {
    const double real =
        measure(of_first_visits ? sample_.first_visits : sample_.events, {0, users_}, items_);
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

  /// Moves each of the matched users' times to the real one of the same rank.
  void match_times(const model::Model& model, Timing& timing) {
    UserBlock matched = sample_.matched;
    matched.rows.items.resize(matched.rows.size() + model::row_slack);
    sequencer_.arrange(matched);
    std::vector<int64_t> counts(shift_cells);
    for (const int64_t time : matched.events.times()) {
      const int64_t ticks = (time - model.time_span.front()) / timing.tick;
      const float cell = static_cast<float>(ticks) * timing.shift_cells_in_a_tick();
      ++counts[std::min(static_cast<int64_t>(cell), shift_cells - 1)];
    }
    const std::vector<int64_t> before = offsets_of(counts);
    const std::vector<int32_t>& ends = timing.period_ends;
    for (int64_t cell = 0; cell < shift_cells; ++cell) {
      const double rank = 127.5 * static_cast<double>(before[cell] + before[cell + 1]) /
                          static_cast<double>(before.back());
      const auto period = std::min<int64_t>(static_cast<int64_t>(rank), 254);
      const double real =
          std::lerp(static_cast<double>(ends[period]), static_cast<double>(ends[period + 1]),
                    rank - static_cast<double>(period));
      const double middle =
          (static_cast<double>(cell) + 0.5) * (ends.back() + 1.0) / shift_cells - 0.5;
      timing.shifts[cell] = std::lround(real - middle);
    }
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
  if (!model.time_span.empty()) trials.match_times(model, order.timing);
  Succession& succession = order.succession;
  trials.match(succession.follow_chance, whole_next_item_score, true);
  trials.match(succession.branch_chance, far_share_of_next_item_score, true);
  trials.match(succession.follow_chance, whole_next_item_score, true);
  if (!model.has_repeats()) return;
  trials.match(order.returns.any_chance, variety, false);
  trials.match(order.returns.again_chance, share_of_repeats_at_once, false);
}

}  // namespace ratesynth::columns
