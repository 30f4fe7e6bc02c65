#include <algorithm>
#include <numeric>

#include "columns/order/fit_steps.hpp"

namespace ratesynth::columns {
namespace {

/// `lower_bound` among all but the last of 256 ends, without branches.
uint8_t period_of(int64_t time, std::span<const int64_t> ends) {
  int64_t period = 0;
  for (int64_t step = 128; step > 0; step /= 2)
    period += step & -int64_t{ends[period + step - 1] < time};
  return static_cast<uint8_t>(period);
}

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

/// Collective.
void fit_seasons(Collective& ranks, const Events& first_visits, std::span<const int64_t> ends,
                 const Support& support, int32_t items, Timing& timing) {
  const std::span<const int64_t> times = first_visits.times();
  std::vector<uint8_t> periods(first_visits.size());
  ItemMeans means(items);
  for (int64_t entry = 0; entry < first_visits.size(); ++entry) {
    periods[entry] = period_of(times[entry], ends);
    means.add(first_visits.items[entry], periods[entry]);
  }
  means.sum_over(ranks);
  timing.seasons = means.means(127.5, support);

  // The last period by whose end an item still had too few users, found a bit at a time.
  timing.debuts.resize(items);
  for (uint8_t bit = 128; bit != 0; bit /= 2) {
    std::vector<int64_t> users(items);
    for (int64_t entry = 0; entry < first_visits.size(); ++entry) {
      const int32_t item = first_visits.items[entry];
      users[item] += periods[entry] <= (timing.debuts[item] | bit) ? 1 : 0;
    }
    ranks.allreduce(users, Reduction::sum);
    for (int32_t item = 0; item < support.first_rare; ++item) {
      if (users[item] < support.min_users && means.users(item) >= support.min_users)
        timing.debuts[item] |= bit;
    }
  }
}

int64_t ticks_in(int64_t seconds, const Timing& timing) {
  return std::min<int64_t>((seconds + timing.tick / 2) / timing.tick, timing.period_ends.back());
}

// Real and synthetic users are each ranked among their own kind, since a real user's score leans
// towards their own times. So every era is drawn equally often, whatever the scores are worth.
void fit_lifetimes(const EventSample& sample, std::span<const int64_t> ends, int64_t classes,
                   Timing& timing) {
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
    const std::span<const int64_t> times = sample.events.times_of(user);
    groups[degree_class(std::ssize(items))].push_back(
        {timing.era_score(items),
         {period_of(times.front(), ends),
          log_code(ticks_in(times.back() - times.front(), timing))}});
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
  const int64_t paces = GapContext::pace_of(timing.period_ends.back(), 1) + 1;
  std::vector<std::vector<uint8_t>> by_pace(paces);
  std::vector<std::vector<uint8_t>> by_context(paces * contexts_for_a_pace);
  for (int64_t user = 0; user < events.users(); ++user) {
    const std::span<const int64_t> times = events.times_of(user);
    const int64_t duration = ticks_in(times.back() - times.front(), timing);
    if (duration == 0) continue;
    const GapContext context(duration, std::ssize(times) - 1);
    for (int64_t place = 0, gap = 0; place + 1 < std::ssize(times); ++place) {
      const int64_t row = context.row(place, gap);
      gap = ticks_in(times[place + 1] - times[place], timing);
      by_context[row].push_back(log_code(gap));
      by_pace[row / contexts_for_a_pace].push_back(log_code(gap));
    }
  }
  fill_empty_groups(by_pace);
  for (int64_t row = 0; row < std::ssize(by_context); ++row) {
    if (std::ssize(by_context[row]) < least_context_gaps)
      by_context[row] = by_pace[row / contexts_for_a_pace];
  }
  append_code_rows(std::move(by_context), timing.gaps);
}

}  // namespace

Timing fit_timing(Collective& ranks, const Events& first_visits, const EventSample& sample,
                  const Support& support, model::Model& model) {
  Timing timing;
  const int64_t unit = rounding_unit_of(sample.events);
  const auto [earliest, latest] = std::ranges::minmax(sample.events.times());
  timing.tick = unit * (1 + (latest - earliest) / unit / most_ticks);
  const std::vector<int64_t> ends = period_ends_of(sample.events, timing.tick);
  model.time_span = {ends.front(), ends.back()};
  for (const int64_t end : ends) timing.period_ends.push_back((end - ends.front()) / timing.tick);
  fit_seasons(ranks, first_visits, ends, support, model.items(), timing);
  fit_lifetimes(sample, ends, degree_classes(model), timing);
  fit_gaps(sample.events, timing);
  timing.shifts.resize(shift_cells);
  return timing;
}

}  // namespace ratesynth::columns
