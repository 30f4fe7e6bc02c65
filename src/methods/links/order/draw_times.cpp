#include <algorithm>

#include "methods/links/order/sequencer.hpp"

namespace ratesynth::methods::links {
namespace {

/// From a user's first event to their last.
Range draw_lifetime(const Timing& timing, std::span<const int32_t> items, RandomStream& random) {
  const int64_t first_row = degree_class(std::ssize(items)) * eras;
  const float score = timing.era_score(items);
  const auto limits = std::span(timing.era_limits).subspan(first_row, eras - 1);
  // Users whose scores tie with limits are spread over those eras.
  const int64_t first_era =
      std::ranges::count_if(limits, [&](float limit) { return limit < score; });
  const int64_t era = first_era + random.below(1 + std::ranges::count(limits, score));
  const uint64_t bits = random.bits();
  const int64_t pair = (first_row + era) * codes_in_a_row + static_cast<uint8_t>(bits);

  const int64_t period = timing.starts[pair];
  const int64_t period_end = timing.period_ends[period];
  const int64_t period_length = period_end - timing.period_ends[std::max<int64_t>(period - 1, 0)];
  const int64_t span = timing.period_ends.back();
  const int64_t duration = std::min(number_of(timing.durations[pair], bits >> 8), span);
  const int64_t start = std::min(period_end - random.below(period_length), span - duration);
  return {start, start + duration};
}

}  // namespace

// Gaps are drawn one after another. The long ones, which make up nearly all of the duration, are
// then stretched to fill it, and ties and sessions stay as they were drawn.
void draw_times(const Timing& timing, std::span<const int32_t> items, RandomStream& random,
                std::span<int64_t> times) {
  const Range lifetime = draw_lifetime(timing, items, random);
  const std::span<int64_t> gaps = times.subspan(1);
  const int64_t span = timing.period_ends.back();
  int64_t shift = timing.shifts[timing.shift_cell(lifetime.begin)];
  int64_t time = times[0] = std::clamp<int64_t>(lifetime.begin + shift, 0, span);
  if (gaps.empty() || lifetime.empty()) return void(std::ranges::fill(times, time));

  const GapContext context(lifetime.size(), std::ssize(gaps));
  int64_t short_ticks = 0;
  double long_ticks = 0;
  for (int64_t place = 0, gap = 0; place < std::ssize(gaps); ++place) {
    const uint64_t bits = random.bits();
    const uint8_t code =
        timing.gaps[context.row(place, gap) * codes_in_a_row + static_cast<uint8_t>(bits)];
    gaps[place] = gap = number_of(code, bits >> 8);
    const int64_t long_part = gap & -int64_t{gap >= context.mean_gap};
    short_ticks += gap - long_part;
    long_ticks += static_cast<double>(long_part);
  }
  if (long_ticks == 0) {
    int64_t& longest = *std::ranges::max_element(gaps);
    short_ticks -= std::exchange(longest, context.mean_gap);
    long_ticks = static_cast<double>(longest);
  }

  const double stretch = static_cast<double>(lifetime.size() - short_ticks) / long_ticks;
  const std::array<double, 2> factors{1, stretch};
  double elapsed = 0.5;
  for (int64_t& gap : gaps) {
    const bool is_long = gap >= context.mean_gap;
    elapsed += static_cast<double>(gap) * factors[is_long ? 1 : 0];
    const int64_t drawn = lifetime.begin + std::min(static_cast<int64_t>(elapsed), lifetime.size());
    shift += (timing.shifts[timing.shift_cell(drawn)] - shift) & -int64_t{is_long};
    gap = time = std::clamp(drawn + shift, time, span);
  }
}

}  // namespace ratesynth::methods::links
