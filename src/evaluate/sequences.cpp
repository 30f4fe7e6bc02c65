#include "ratesynth/evaluate/sequences.hpp"

#include <bit>

#include "ratesynth/core/random.hpp"
#include "ratesynth/recommend/next_item.hpp"

namespace ratesynth::evaluate {
namespace {

double share_of(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// Over the users with something before their last event.
double last_item_hit_rate(const Events& training, const Events& tested, bool offers_repeats) {
  recommend::NextItem recommender(training, offers_repeats);
  int64_t hits = 0;
  int64_t users = 0;
  for (int64_t user = 0; user < tested.users(); ++user) {
    const auto items = tested.items_of(user);
    if (items.size() < 2) continue;
    const auto list = recommender.recommend(items.first(items.size() - 1), next_item_list_length);
    hits += std::ranges::count(list, items.back());
    ++users;
  }
  return share_of(hits, users);
}

double own_hit_rate(const Events& events, bool offers_repeats) {
  Events earlier;
  for (int64_t user = 0; user < events.users(); ++user) {
    const auto items = events.items_of(user);
    if (!items.empty()) earlier.items.insert(earlier.items.end(), items.begin(), items.end() - 1);
    earlier.offsets.push_back(std::ssize(earlier.items));
  }
  return last_item_hit_rate(earlier, events, offers_repeats);
}

Events shuffled_items(const Events& events, uint64_t seed) {
  Events shuffled{events.offsets, events.items};
  for (int64_t user = 0; user < events.users(); ++user) {
    RandomStream(seed, Purpose("shuffled events"), user)
        .shuffle(std::span(shuffled.items).subspan(events.offsets[user], events.length(user)));
  }
  return shuffled;
}

Curve repeat_curve(const Users& users) {
  constexpr int64_t least_events = 30;
  std::array<int64_t, 64> events{};
  std::array<int64_t, 64> repeats{};
  std::vector<int64_t> latest_user(users.rows.item_count, -1);
  for (int64_t user = 0; user < users.count(); ++user) {
    uint64_t place = 0;
    for (const int32_t item : users.events.items_of(user)) {
      const auto step = std::bit_width(++place) - 1;
      ++events[step];
      repeats[step] += std::exchange(latest_user[item], user) == user ? 1 : 0;
    }
  }
  Curve curve;
  for (size_t step = 0; events[step] >= least_events; ++step) {
    curve.storage[curve.size++] = {static_cast<double>(int64_t{1} << step),
                                   share_of(repeats[step], events[step])};
  }
  return curve;
}

std::vector<double> all_times(const Events& events) {
  return {events.times().begin(), events.times().end()};
}

std::vector<double> all_gaps(const Events& events) {
  std::vector<double> gaps;
  for (int64_t user = 0; user < events.users(); ++user) {
    const auto times = events.times_of(user);
    for (size_t place = 1; place < times.size(); ++place) {
      gaps.push_back(static_cast<double>(times[place]) - static_cast<double>(times[place - 1]));
    }
  }
  return gaps;
}

std::optional<double> correlation_of_median_times(const Events& events, const Events& real) {
  constexpr size_t least_events = 20;
  const int64_t items = int64_t{std::ranges::max(real.items)} + 1;
  const auto times_by_item = [&](const Events& source) {
    std::vector<std::vector<double>> times(items);
    for (int64_t place = 0; place < source.size(); ++place) {
      const int32_t item = source.items[place];
      if (item < items) times[item].push_back(static_cast<double>(source.times()[place]));
    }
    return times;
  };
  const auto median_of = [](std::vector<double>& times) {
    std::ranges::sort(times);
    return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  };
  auto times = times_by_item(events);
  auto real_times = times_by_item(real);
  std::vector<double> medians;
  std::vector<double> real_medians;
  for (int64_t item = 0; item < items; ++item) {
    if (real_times[item].size() < least_events || times[item].empty()) continue;
    medians.push_back(median_of(times[item]));
    real_medians.push_back(median_of(real_times[item]));
  }
  return medians.size() < 3 ? std::nullopt : correlation(medians, real_medians);
}

/// Events outside the span count in its first or its last period.
Curve activity_curve(const std::vector<double>& times, const std::vector<double>& real_times) {
  const auto [first, last] = std::ranges::minmax(real_times);
  Curve curve;
  curve.size = 40;
  const auto periods = static_cast<double>(curve.size);
  const double width = (last - first + 1) / periods;
  for (size_t period = 0; period < curve.size; ++period) {
    curve.storage[period].x = first + (static_cast<double>(period) + 0.5) * width;
  }
  for (const double time : times) {
    const auto period = static_cast<size_t>(std::clamp((time - first) / width, 0.0, periods - 1));
    curve.storage[period].y += 1 / static_cast<double>(times.size());
  }
  return curve;
}

}  // namespace

OrderShape order_shape_of(const Users& users, bool offers_repeats, uint64_t seed) {
  const Events& events = users.events;
  return {.hit_rate = own_hit_rate(events, offers_repeats),
          .shuffled_hit_rate = own_hit_rate(shuffled_items(events, seed), offers_repeats),
          .repeat_share = share_of(events.size() - users.rows.size(), events.size()),
          .events_a_user = share_of(events.size(), users.count()),
          .items_a_user = share_of(users.rows.size(), users.count()),
          .repeats = repeat_curve(users)};
}

std::optional<double> next_item_transfer(const Halves& real, const Events& synthetic,
                                         bool offers_repeats) {
  const Events& tested = real.outsiders.events;
  const double with_real = last_item_hit_rate(real.members.events, tested, offers_repeats);
  if (with_real == 0) return std::nullopt;
  return last_item_hit_rate(synthetic, tested, offers_repeats) / with_real;
}

TimeShape time_shape_of(const Events& events, const Events& real) {
  const std::vector<double> times = all_times(events);
  const std::vector<double> real_times = all_times(real);
  std::vector<double> gaps = all_gaps(events);
  TimeShape shape;
  shape.gap_distance = cumulative_distance(gaps, all_gaps(real));
  shape.time_distance = cumulative_distance(times, real_times);
  shape.item_time_correlation = correlation_of_median_times(events, real);
  for (double& gap : gaps) gap = std::max(gap, 1.0);
  shape.gaps = cumulative_curve(std::move(gaps));
  shape.activity = activity_curve(times, real_times);
  return shape;
}

int64_t split_moment(const Events& real) {
  std::vector<int64_t> times(real.times().begin(), real.times().end());
  const auto place = times.begin() + (4 * std::ssize(times) - 1) / 5;
  std::ranges::nth_element(times, place);
  return *place;
}

TimeSplitScores run_time_split(const Users& users, int64_t moment, uint64_t seed) {
  const Split split = with_bounded_test(split_by_time(without_unused_items(users), moment), seed);
  TimeSplitScores scores;
  for (size_t index = 0; index < scores.size(); ++index) {
    const auto recommender = recommend::train(forecasting_algorithms[index], split.training, seed);
    scores[index] = score_recommender(*recommender, split.test);
  }
  return scores;
}

}  // namespace ratesynth::evaluate
