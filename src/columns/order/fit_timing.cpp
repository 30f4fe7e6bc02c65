#include <algorithm>
#include <numeric>

#include "columns/order/fit_steps.hpp"

namespace ratesynth::columns {
namespace {

int64_t rounding_unit_of(const Events& events) {
  for (const int64_t unit : {86'400, 3600, 60}) {
    double gaps = 0;
    double round_gaps = 0;
    for (int64_t user = 0; user < events.users(); ++user) {
      const std::span<const int64_t> times = events.times_of(user);
      for (size_t place = 1; place < times.size(); ++place) {
        const int64_t gap = times[place] - times[place - 1];
        gaps += gap > 0 ? 1 : 0;
        round_gaps += gap > 0 && gap % unit == 0 ? 1 : 0;
      }
    }
    if (round_gaps > least_round_share * gaps) return unit;
  }
  return 1;
}

/// In Unix seconds, within the real span. Each is a mean of times, rounded so that it is nobody's
/// own second. Whole days keep their time of day.
std::vector<int64_t> period_ends_of(const Events& events, int64_t tick) {
  std::vector<int64_t> times(events.times().begin(), events.times().end());
  std::ranges::sort(times);
  const int64_t count = std::ssize(times);
  const int64_t middle_half = times[count * 3 / 4] - times[count / 4];
  const int64_t grain = tick * std::max<int64_t>(1, middle_half / tick / grains_in_middle_half);
  // The first point of the grid within the span.
  const int64_t phase = times[count / 2] % tick;
  const int64_t origin = times.front() + ((phase - times.front()) % grain + grain) % grain;
  const int64_t window = std::min(count, std::max(least_period_events, count / codes_in_a_row / 4));
  std::vector<int64_t> ends;
  for (int64_t period = 0; period < codes_in_a_row; ++period) {
    const auto first = times.begin() + (count - window) * period / (codes_in_a_row - 1);
    const int64_t mean = std::accumulate(first, first + window, -origin * window) / window;
    ends.push_back(origin + std::max<int64_t>(mean, 0) / grain * grain);
  }
  return ends;
}

/// The hours that fewer than `min_users` have share their mean.
Rhythm rhythm_of(const Events& events, int64_t origin, int64_t grain, int64_t min_users) {
  const auto into_week = [](int64_t time) {
    return (time % week_seconds + week_seconds) % week_seconds;
  };
  std::vector<int64_t> counts(week_hours), users(week_hours), last_users(week_hours, -1);
  RandomStream random(0, Purpose("within a grain"), 0);
  for (int64_t user = 0; user < events.users(); ++user) {
    for (const int64_t time : events.times_of(user)) {
      const int64_t hour = into_week(time + random.below(grain)) / 3600;
      ++counts[hour];
      users[hour] += std::exchange(last_users[hour], user) != user ? 1 : 0;
    }
  }
  int64_t pooled_events = 0;
  int64_t pooled_hours = 0;
  for (int64_t hour = 0; hour < week_hours; ++hour) {
    pooled_events += users[hour] < min_users ? counts[hour] : 0;
    pooled_hours += users[hour] < min_users ? 1 : 0;
  }
  Rhythm rhythm{.hours = {}, .grain = grain};
  std::array<int64_t, 24> of_day{};
  for (int64_t hour = 0; hour < week_hours; ++hour) {
    const int64_t weight =
        users[hour] < min_users ? (pooled_events << 20) / pooled_hours : counts[hour] << 20;
    of_day[hour % 24] += rhythm.hours.emplace_back(1 + weight / events.size());
  }
  const int64_t quietest = std::ranges::min_element(of_day) - of_day.begin();
  std::rotate(rhythm.hours.begin(), rhythm.hours.begin() + quietest, rhythm.hours.end());
  rhythm.lead = into_week(origin - 3600 * quietest);
  return rhythm;
}

/// The events with their times as the sampler draws them. Each user's first and last are in even
/// time, the sessions between go by their moments, and a session keeps its gaps.
Events in_even_time(Events events, const Clock& clock, int64_t origin, const Order& order) {
  const int64_t tick = order.timing.tick;
  RandomStream random(0, Purpose("within a grain"), 1);
  Buffer<int64_t>& times = events.times();
  for (int64_t user = 0; user < events.users(); ++user) {
    const auto ticks = [&, within_grain = random.below(order.rhythm.grain)](int64_t time) {
      return static_cast<double>(
          std::clamp<int64_t>((time - origin) / tick + within_grain, 0, clock.last_tick));
    };
    const std::span<int64_t> own(&times[events.offsets[user]], events.length(user));
    const double start = clock.even_time_at(ticks(own.front()));
    const int32_t first_moment = clock.moment_at(ticks(own.front()));
    const double ticks_in_a_moment = (clock.even_time_at(ticks(own.back())) - start) /
                                     std::max(clock.moment_at(ticks(own.back())) - first_moment, 1);
    int64_t before = std::exchange(own.front(), std::llround(start));
    for (size_t place = 1; place < own.size(); ++place) {
      const int64_t gap = (own[place] - before + tick / 2) / tick;
      before = std::exchange(own[place], own[place - 1] + std::min(gap, clock.session_gap));
      if (gap < clock.session_gap) continue;
      const double elapsed = (clock.moment_at(ticks(before)) - first_moment) * ticks_in_a_moment;
      own[place] = std::max<int64_t>(own[place], std::llround(start + elapsed));
    }
  }
  return events;
}

int64_t ticks_between(int64_t first, int64_t last, const Timing& timing) {
  return std::min<int64_t>(last - first, timing.period_ends.back());
}

// Real and synthetic users are each ranked among their own kind, since a real user's score leans
// towards their own times. So every era is drawn equally often, whatever the scores are worth.
void fit_lifetimes(const EventSample& sample, const Events& events, const Clock& clock,
                   int64_t classes, Timing& timing) {
  std::vector<std::vector<float>> matched_scores(classes);
  const Interactions& matched = sample.matched.rows;
  for (int64_t user = 0; user < matched.users(); ++user) {
    matched_scores[degree_class(matched.degree(user))].push_back(
        timing.era_score(matched.row(user)));
  }
  fill_empty_groups(matched_scores);
  for (std::vector<float>& scores : matched_scores) {
    std::ranges::sort(scores);
    for (int64_t era = 1; era <= eras; ++era)
      timing.era_limits.push_back(scores[(scores.size() - 1) * era / eras]);
  }

  struct Lifetime {
    float score;
    std::pair<uint8_t, uint8_t> start_and_duration;
  };
  std::vector<std::vector<Lifetime>> groups(classes);
  for (int64_t user = 0; user < sample.events.users(); ++user) {
    const std::span<const int32_t> items = sample.first_visits.items_of(user);
    const std::span<const int64_t> times = events.times_of(user);
    const auto period = std::lower_bound(clock.ends.begin(), clock.ends.end() - 1, times.front());
    groups[degree_class(std::ssize(items))].push_back(
        {timing.era_score(items),
         {period - clock.ends.begin(),
          log_code(ticks_between(times.front(), times.back(), timing))}});
  }
  fill_empty_groups(groups);
  for (std::vector<Lifetime>& group : groups) {
    std::ranges::stable_sort(group, {}, &Lifetime::score);
    for (int64_t place = 0; place < eras * codes_in_a_row; ++place) {
      const auto [start, duration] =
          quantile<Lifetime>(group, place, eras * codes_in_a_row).start_and_duration;
      timing.starts.push_back(start);
      timing.durations.push_back(duration);
    }
  }
}

void fit_gaps(const Events& events, Timing& timing) {
  const int64_t paces = timing.paces();
  std::vector<std::vector<uint8_t>> again_by_pace(paces);
  std::vector<std::vector<uint8_t>> by_context(paces * contexts_for_a_pace);
  auto returns_by_context = by_context;
  std::vector<int64_t> last_users(timing.seasons.size(), -1);
  for (int64_t user = 0; user < events.users(); ++user) {
    const std::span<const int64_t> times = events.times_of(user);
    const std::span<const int32_t> items = events.items_of(user);
    const int64_t gaps = std::ssize(times) - 1;
    const int64_t duration = ticks_between(times.front(), times.back(), timing);
    for (int64_t place = 0, gap = 0; place < gaps; ++place) {
      const int64_t pace = pace_of(static_cast<double>(duration) / static_cast<double>(gaps));
      const int64_t row = pace * contexts_for_a_pace + place * history_parts / gaps * gap_kinds +
                          (gap > 0 ? 1 : 0) + (gap > divide_up(duration, gaps) ? 1 : 0);
      gap = ticks_between(times[place], times[place + 1], timing);
      last_users[items[place]] = user;
      if (items[place] == items[place + 1]) {
        // A pace of 0 is drawn for users of any length, though few real ones who repeat have it.
        if (duration > 0) again_by_pace[pace].push_back(log_code(gap));
        continue;
      }
      (last_users[items[place + 1]] == user ? returns_by_context : by_context)[row].push_back(
          log_code(gap));
    }
  }
  append_code_rows(pooled(std::move(by_context), contexts_for_a_pace), timing.gaps);
  append_code_rows(pooled(std::move(returns_by_context), contexts_for_a_pace), timing.gaps);
  append_code_rows(std::move(again_by_pace), timing.gaps);
}

}  // namespace

void fit_calendar(const Events& sample, model::Model& model, Order& order) {
  const int64_t unit = rounding_unit_of(sample);
  const auto [earliest, latest] = std::ranges::minmax(sample.times());
  const int64_t grain = unit * (1 + (latest - earliest) / unit / most_ticks);
  const std::vector<int64_t> ends = period_ends_of(sample, grain);
  model.time_span = {ends.front(), ends.back()};
  const bool has_rhythm = latest - earliest <= most_rhythmic_seconds;
  if (has_rhythm) order.rhythm = rhythm_of(sample, ends.front(), grain, model.floor.min_users);
  order.timing.tick = has_rhythm ? 1 : grain;
  for (const int64_t end : ends)
    order.timing.period_ends.push_back((end - ends.front()) / order.timing.tick);
}

void fit_lifetimes_and_gaps(const EventSample& sample, const model::Model& model, Order& order) {
  const Clock clock(order.timing, order.rhythm);
  const Events events = in_even_time(sample.events, clock, model.time_span.front(), order);
  fit_lifetimes(sample, events, clock, degree_classes(model), order.timing);
  fit_gaps(events, order.timing);
}

}  // namespace ratesynth::columns
