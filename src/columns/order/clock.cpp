#include "columns/order/clock.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ratesynth::columns {
namespace {

template <class T>
double value_at(const std::vector<T>& table, double place) {
  const auto low = std::min(static_cast<size_t>(place), table.size() - 2);
  const double share = place - static_cast<double>(low);
  return table[low] + (static_cast<double>(table[low + 1]) - table[low]) * share;
}

/// The inverse, for a rising table.
template <class T>
double place_of(const std::vector<T>& table, double value) {
  const auto high = std::upper_bound(table.begin() + 1, table.end() - 1, value);
  const double rise = static_cast<double>(high[0]) - high[-1];
  const double share = rise > 0 ? std::clamp((value - high[-1]) / rise, 0.0, 1.0) : 0;
  return static_cast<double>(high - table.begin() - 1) + share;
}

/// The stored ends lie on a grid, so a busy day or a burst leaves periods of no length.
std::vector<double> spread_ends(std::span<const int32_t> stored, int64_t grain) {
  std::vector<double> ends;
  for (const int32_t end : stored) {
    const auto [first, last] = std::equal_range(stored.begin(), stored.end(), end);
    const auto rank = static_cast<double>(std::ssize(ends) - (first - stored.begin()));
    ends.push_back(end +
                   static_cast<double>(grain) * (rank + 0.5) / static_cast<double>(last - first));
  }
  ends.front() = 0;
  const double span = static_cast<double>(stored.back() + grain);
  const double least = (ends[192] - ends[64]) / grains_in_middle_half;
  for (size_t end = 1; end < ends.size(); ++end)
    ends[end] = std::max(ends[end], ends[end - 1] + least);
  ends.back() = span;
  for (size_t end = ends.size() - 2; end > 0; --end)
    ends[end] = std::min(ends[end], ends[end + 1] - least);
  return ends;
}

}  // namespace

Clock::Clock(const Timing& timing, const Rhythm& rhythm)
    : last_tick(timing.period_ends.back() + rhythm.grain - 1),
      session_gap(divide_up(session_seconds, timing.tick)),
      paces(timing.paces()),
      lead_(rhythm.lead) {
  const double total = std::reduce(rhythm.hours.begin(), rhythm.hours.end(), 0.0);
  for (const int32_t weight : rhythm.hours)
    before_hours_.push_back(before_hours_.back() + weight / total);
  for (const double end : spread_ends(timing.period_ends, rhythm.grain))
    ends.push_back(static_cast<float>(even_time_at(end)));

  const auto before_day = [&](double day) { return value_at(before_hours_, 24 * day); };
  for (int day = 0; day < std::ssize(rhythm.hours) / 24; ++day) {
    for (int64_t part = 0; part <= codes_in_a_row; ++part) {
      // Not from the very ends, which may lie in hours that nobody has.
      const double share = std::clamp(static_cast<double>(part) / codes_in_a_row, 0.001, 0.999);
      const double hour = place_of(
          before_hours_, before_day(day) + share * (before_day(day + 1) - before_day(day)));
      hours.push_back(static_cast<int32_t>(3600 * (hour - 24 * day)));
    }
  }
  const auto span = static_cast<double>(last_tick + 1);
  for (int32_t cell = 0; cell <= moments >> cell_bits; ++cell) {
    double time = value_at(ends, static_cast<double>(cell) / (1 << (period_bits - cell_bits)));
    if (!hours.empty()) {
      const double weeks = weeks_at(0) + (weeks_at(span) - weeks_at(0)) * time / span;
      const double share = weeks - std::floor(weeks);
      const double day = std::min(std::floor(place_of(before_hours_, share) / 24), 6.0);
      const double of_day = (share - before_day(day)) / (before_day(day + 1) - before_day(day));
      time = (7 * std::floor(weeks) + day + of_day) * (1 << day_bits);
    }
    cells.push_back(static_cast<int32_t>(std::min<double>(time, INT32_MAX)));
  }
}

double Clock::weeks_at(double ticks) const {
  const double weeks = (ticks + static_cast<double>(lead_)) / week_seconds;
  return std::floor(weeks) + value_at(before_hours_, (weeks - std::floor(weeks)) * week_hours);
}

double Clock::even_time_at(double ticks) const {
  if (before_hours_.size() == 1) return ticks;
  const auto span = static_cast<double>(last_tick + 1);
  return span * (weeks_at(ticks) - weeks_at(0)) / (weeks_at(span) - weeks_at(0));
}

int32_t Clock::moment_at(double ticks) const {
  const double periods = place_of(ends, even_time_at(std::max(ticks, 0.0)));
  return std::min(static_cast<int32_t>(periods * (1 << period_bits)), moments - 1);
}

}  // namespace ratesynth::columns
