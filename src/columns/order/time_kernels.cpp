#include <algorithm>

#include "columns/order/sequencer.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "columns/order/time_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ratesynth/sampling/user_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::columns::HWY_NAMESPACE {

using namespace sampling::HWY_NAMESPACE;

struct Lifetime {
  /// From the user's first event to their last.
  Range ticks;
  /// No shift takes an event outside these. They are the user's own, near the ends of the span, so
  /// that those who reach an end do not all meet in one second.
  uint32_t earliest;
  uint32_t latest;
};

HWY_INLINE Lifetime draw_lifetime(const Timing& timing, std::span<const int32_t> items,
                                  const RandomKey& key) {
  const int64_t first_row = degree_class(std::ssize(items)) * eras;
  const auto score = hn::Set(reals, timing.era_score(items));
  int64_t below = 0;
  int64_t tied = 0;
  for (int era = 0; era < eras; era += lanes) {
    const auto limits = hn::LoadU(reals, &timing.era_limits[first_row + era]);
    const auto is_limit = hn::FirstN(reals, eras - 1 - era);
    below += hn::CountTrue(reals, hn::And(is_limit, hn::Lt(limits, score)));
    tied += hn::CountTrue(reals, hn::And(is_limit, hn::Eq(limits, score)));
  }
  RandomStream random(key);
  // Users whose scores tie with limits are spread over those eras.
  const int64_t era = below + random.below(1 + tied);
  const uint64_t bits = random.bits();
  const int64_t pair = (first_row + era) * codes_in_a_row + static_cast<uint8_t>(bits);

  const int32_t* ends = timing.period_ends.data();
  // The ends lie on a grid, so a burst leaves periods of no length.
  const int32_t grain = (ends[192] - ends[64]) / grains_in_middle_half + 1;
  const auto length_of = [&](int64_t period) {
    return std::max(ends[period] - ends[std::max<int64_t>(period - 1, 0)], grain);
  };
  const int32_t span = ends[codes_in_a_row - 1];
  const auto margin = [&](int64_t period, uint32_t margin_bits) {
    return sampling::scaled_below(margin_bits, std::min(length_of(period), span / 2));
  };
  const uint32_t earliest = margin(1, key[0]);
  const uint32_t latest = span - margin(codes_in_a_row - 1, bits >> 32);
  const int64_t period = timing.starts[pair];
  const int64_t duration =
      std::min<int64_t>(number_of(timing.durations[pair], bits >> 8), latest - earliest);
  const int64_t start = std::clamp<int64_t>(ends[period] - random.below(length_of(period)),
                                            earliest, latest - duration);
  return {{start, start + duration}, earliest, latest};
}

HWY_INLINE Words periods_of(const Timing& timing, Words time) {
  Words period = hn::Zero(words);
  for (uint32_t step = codes_in_a_row / 2; step > 0; step /= 2) {
    const auto is_later = hn::Lt(gather(&timing.period_ends[step - 1], period), time);
    period = hn::Add(period, hn::IfThenElseZero(is_later, hn::Set(words, step)));
  }
  return period;
}

/// `number_of` a random code of each row.
HWY_INLINE Words draw_numbers(const CodeRows& codes, Words row, Words bits) {
  const Words one = hn::Set(words, 1);
  const Words three = hn::Set(words, 3);
  const Words place = hn::Or(hn::ShiftLeft<8>(row), byte_of<3>(bits));
  const Words four_codes = hn::GatherOffset(words, reinterpret_cast<const uint32_t*>(codes.data()),
                                            hn::BitCast(indices, hn::AndNot(three, place)));
  const Words code = byte_of<0>(hn::Shr(four_codes, hn::ShiftLeft<3>(hn::And(place, three))));
  const Words shift = hn::Sub(hn::Max(hn::ShiftRight<2>(code), one), one);
  return hn::Or(hn::Shl(hn::Sub(code, hn::ShiftLeft<2>(shift)), shift),
                hn::And(bits, hn::Sub(hn::Shl(one, shift), one)));
}

/// The histories of as many users as a vector has lanes. Gaps are drawn one after another. The long
/// ones, which make up nearly all of the duration, are then stretched to fill it, and ties and
/// sessions stay as they were drawn.
struct Histories {
  using Lanes = std::array<uint32_t, lanes>;

  static HWY_INLINE Words load(const Lanes& of) { return hn::LoadU(words, of.data()); }

  HWY_INLINE void draw_gaps(UserBits random) {
    const Words zero = hn::Zero(words);
    const Words mean_gap = load(mean_gaps);
    Words gap = zero, part = zero, short_ticks = zero, longest = zero, longest_place = zero;
    auto long_ticks = hn::Zero(reals);
    for (uint32_t place = 1; place < most_events; ++place) {
      const auto is_gap = hn::Lt(hn::Set(words, place), load(lengths));
      Words row = hn::Mul(hn::ShiftRight<GapContext::part_bits>(part), hn::Set(words, gap_kinds));
      row = hn::Sub(hn::Add(row, load(first_rows)),
                    hn::Add(hn::VecFromMask(words, hn::Gt(gap, zero)),
                            hn::VecFromMask(words, hn::Gt(gap, mean_gap))));
      gap = hn::IfThenElseZero(
          is_gap, draw_numbers(timing.gaps, hn::IfThenElseZero(is_gap, row), random.next()));
      hn::StoreU(gap, words, &ticks[int64_t{place} * lanes]);
      part = hn::Add(part, load(parts_for_a_gap));
      const Words short_gap = hn::IfThenElseZero(hn::Lt(gap, mean_gap), gap);
      short_ticks = hn::Add(short_ticks, short_gap);
      long_ticks = hn::Add(long_ticks, to_reals(hn::Sub(gap, short_gap)));
      longest_place = hn::IfThenElse(hn::Gt(gap, longest), hn::Set(words, place), longest_place);
      longest = hn::Max(gap, longest);
    }
    // Where no gap is long, the longest becomes so.
    const auto lacks_long = hn::Lt(longest, mean_gap);
    const Words first_place = hn::Set(words, 1);
    hn::StoreU(hn::IfThenElseZero(lacks_long, hn::Max(longest_place, first_place)), words,
               promoted_places.data());
    short_ticks = hn::Sub(short_ticks, hn::IfThenElseZero(lacks_long, longest));
    const Words room = hn::Sub(load(durations), short_ticks);
    hn::StoreU(room, words, long_rooms.data());
    hn::StoreU(hn::Div(to_reals(room), hn::Max(long_ticks, to_reals(mean_gap))), reals,
               stretches.data());
  }

  /// Turns the gaps into times.
  HWY_INLINE void stretch_gaps() {
    const auto cells_in_a_tick = hn::Set(reals, timing.shift_cells_in_a_tick());
    const auto shift_at = [&](Words time) HWY_ATTR {
      const auto cell = hn::ConvertTo(indices, hn::Mul(to_reals(time), cells_in_a_tick));
      return hn::GatherIndex(indices, timing.shifts.data(),
                             hn::Min(cell, hn::Set(indices, shift_cells - 1)));
    };
    const Words mean_gap = load(mean_gaps);
    Words unstretched = load(starts), drawn = unstretched, time = load(earliest);
    auto shift = shift_at(drawn);
    auto long_ticks = hn::Zero(reals);
    for (uint32_t place = 0; place < most_events; ++place) {
      uint32_t* slot = &ticks[int64_t{place} * lanes];
      if (place > 0) {
        const Words gap = hn::IfThenElse(hn::Eq(hn::Set(words, place), load(promoted_places)),
                                         mean_gap, hn::LoadU(words, slot));
        const auto is_short = hn::Lt(gap, mean_gap);
        unstretched = hn::Add(unstretched, hn::IfThenElseZero(is_short, gap));
        long_ticks = hn::Add(long_ticks, to_reals(hn::IfThenZeroElse(is_short, gap)));
        const auto stretched = hn::ConvertTo(
            indices,
            hn::Add(hn::Mul(long_ticks, hn::LoadU(reals, stretches.data())), hn::Set(reals, 0.5F)));
        drawn = hn::Add(unstretched, hn::Min(hn::BitCast(words, stretched), load(long_rooms)));
        shift = hn::IfThenElse(hn::RebindMask(indices, is_short), shift, shift_at(drawn));
      }
      const auto move = hn::Min(hn::Max(shift, hn::BitCast(indices, hn::Sub(time, drawn))),
                                hn::BitCast(indices, hn::Sub(load(latest), drawn)));
      time = hn::Add(drawn, hn::BitCast(words, move));
      hn::StoreU(time, words, slot);
    }
  }

  const Timing& timing;
  uint32_t most_events = 0;
  /// A vector for each event.
  Buffer<uint32_t> ticks = {};
  Lanes lengths{}, starts{}, durations{}, earliest{}, latest{};
  Lanes mean_gaps{}, first_rows{}, parts_for_a_gap{};
  Lanes promoted_places{}, long_rooms{};
  std::array<float, lanes> stretches{};
};

void draw_times(const Timing& timing, int64_t origin, Batch& batch, UserBlock& block) {
  Histories histories{timing};
  int64_t* const all_times = block.events.times().data();
  const int64_t users = std::ssize(batch.users);
  for (int64_t first = 0; first < users; first += lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      // Spare lanes repeat the last user.
      const int64_t place = std::min(first + lane, users - 1);
      const uint32_t length = histories.lengths[lane] = block.events.length(batch.users[place]);
      const auto [life, earliest, latest] =
          draw_lifetime(timing, block.rows.row(batch.users[place]), batch.keys[place]);
      const GapContext context(life.size(), std::max(length - 1, 1U));
      histories.earliest[lane] = earliest;
      histories.latest[lane] = latest;
      histories.starts[lane] = life.begin;
      histories.durations[lane] = length > 1 ? life.size() : 0;
      histories.mean_gaps[lane] = context.mean_gap;
      histories.first_rows[lane] = context.first_row;
      histories.parts_for_a_gap[lane] = context.parts_for_a_gap;
    }
    const Words start = Histories::load(histories.starts);
    const Words end = hn::Add(start, Histories::load(histories.durations));
    hn::StoreU(hn::BitCast(indices, hn::Sub(periods_of(timing, end), periods_of(timing, start))),
               indices, &batch.periods[first]);
    histories.most_events = std::ranges::max(histories.lengths);
    histories.ticks.resize(int64_t{histories.most_events} * lanes);
    histories.draw_gaps(UserBits(batch.keys, first));
    histories.stretch_gaps();
    for (int lane = 0; lane < std::min<int64_t>(lanes, users - first); ++lane) {
      int64_t* times = &all_times[block.events.offsets[batch.users[first + lane]]];
      const uint32_t* ticks = &histories.ticks[lane];
      for (int64_t place = 0, tick = timing.tick; place < histories.lengths[lane]; ++place)
        times[place] = origin + tick * ticks[place * lanes];
    }
  }
}

}  // namespace ratesynth::columns::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::columns {

HWY_EXPORT(draw_times);

void draw_times(const Timing& timing, int64_t origin, Batch& batch, UserBlock& block) {
  HWY_DYNAMIC_DISPATCH(draw_times)(timing, origin, batch, block);
}

}  // namespace ratesynth::columns
#endif
