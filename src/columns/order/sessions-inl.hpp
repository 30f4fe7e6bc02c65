// Included once for each instruction set.
#if defined(RATESYNTH_SESSIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RATESYNTH_SESSIONS_INL
#undef RATESYNTH_SESSIONS_INL
#else
#define RATESYNTH_SESSIONS_INL
#endif

#include "columns/order/cohort-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::columns::HWY_NAMESPACE {

/// `number_of` these codes.
HWY_INLINE Ints numbers_of(Ints code, Words bits) {
  const Ints shift = hn::Max(hn::ShiftRight<2>(code), ints(1)) - ints(1);
  return ((code - hn::ShiftLeft<2>(shift)) << shift) |
         (hn::BitCast(indices, bits) & ((ints(1) << shift) - ints(1)));
}

/// `bit_width` of the whole part, or less than 0 below a half.
HWY_INLINE Ints doublings_of(Reals v) { return bits_of<23, 8>(v) - ints(126); }

/// Gives a cohort's events their times. A user's sessions are drawn as if any item would do, and an
/// event leaves its session only if its item's window does not hold that.
class Sessions {
 public:
  Sessions(const Order& order, const Clock& clock, Cohort& cohort, int64_t most_events)
      : gaps_(most_events), starts_(most_events), order_(order), clock_(clock), cohort_(cohort) {}

  /// Returns for how many periods each user stays.
  HWY_INLINE Reals draw_lifetimes() {
    UserBits random = cohort_.random(Purpose("lifetime"));
    const Words bits = random.next();
    const Ints row = draw_era(bits_of<16, 16>(bits));
    const Ints pair = bits_of<0, 8>(bits);
    const Ints period = hn::Max(code_at(order_.timing.starts, row, pair) - ints(1), ints(0));
    const Ints duration = numbers_of(code_at(order_.timing.durations, row, pair), random.next());
    // Each user's own, so that those who reach the end do not all meet there.
    const Reals latest =
        between(floats(clock_.ends[254]), floats(clock_.ends[255]), share_of(random.next()));
    start_ = hn::ShiftLeft<period_bits>(period) | bits_of<0, period_bits>(random.next());
    const Reals begin = even_time_at(start_);
    duration_ = hn::IfThenElseZero(real(cohort_.lengths) > floats(1),
                                   hn::Min(real(duration), hn::Max(latest - begin, floats(0))));
    const Reals measured = hn::Max(duration_, floats(clock_.session_gap));
    const Reals stay = real(hn::Max(moment_at(begin + measured) - start_, ints(0)));
    moments_in_a_tick_ = stay / measured;
    // Each end is cut by as much as there is room to stray beyond it. One session is not squeezed.
    const Reals cut =
        hn::IfThenElseZero(duration_ > real(ints(day_seconds / order_.timing.tick)),
                           floats(static_cast<double>(order_.lives.brevity) / 512 / moments));
    start_ = start_ + truncated(stay * cut * real(start_));
    duration_ = duration_ - duration_ * cut * (floats(moments) - stay);
    return stay * floats(1.0 / (1 << period_bits));
  }

  /// Gaps are drawn one after another. The long ones, which make up nearly all of the duration, are
  /// to be stretched to fill it. Ties, sessions and the gaps before an item comes again are not.
  HWY_INLINE void draw_gaps() {
    const Reals gap_count = real(hn::Max(cohort_.lengths - ints(1), ints(1)));
    const Reals mean = duration_ / gap_count;
    const Ints pace = hn::Clamp(doublings_of(mean * floats(16)), ints(0), ints(clock_.paces - 1));
    const Reals parts_for_a_gap = floats(history_parts) / gap_count;
    const int64_t contexts = clock_.paces * contexts_for_a_pace;
    const bool has_return_rows = std::ssize(order_.timing.gaps) > contexts * codes_in_a_row;
    long_gap_ = truncated(hn::Clamp(hn::Ceil(mean), floats(1), floats(0x1p30)));
    UserBits random = cohort_.random(Purpose("gaps"));
    Ints gap = ints(0), longest = ints(-1), longest_place = ints(0);
    Reals all_ticks = floats(0), long_ticks = floats(0);
    for (int32_t place = 1; place < cohort_.longest; ++place) {
      const auto is_gap = ints(place) < cohort_.lengths;
      const auto is_again = again_at(place);
      const Ints part =
          hn::Min(truncated(parts_for_a_gap * floats(place - 0.999)), ints(history_parts - 1));
      Ints row = pace * ints(contexts_for_a_pace) + part * ints(gap_kinds) -
                 hn::VecFromMask(indices, gap > ints(0)) -
                 hn::VecFromMask(indices, gap > long_gap_);
      const Words bits = random.next();
      if (has_return_rows) {
        row = row + hn::IfThenZeroElse(cohort_.path[place] < ints(return_mark), ints(contexts));
        row = hn::IfThenElse(is_again, ints(2 * contexts) + pace, row);
      }
      Ints code = code_at(order_.timing.gaps, row, bits_of<24, 8>(bits));
      if (order_.lives.haste > 0) {
        const Words more_bits = random.next();
        // Windows part an item from itself less often than from another.
        const Ints haste =
            hn::IfThenElse(is_again, ints(order_.lives.haste / 2), ints(order_.lives.haste));
        const auto hastens = hn::And(bits_of<0, 8>(more_bits) < haste,
                                     code > ints(log_code(clock_.session_gap) - 1));
        code = hn::IfThenElse(hastens, code_at(order_.timing.gaps, row, bits_of<24, 8>(more_bits)),
                              code);
      }
      gap = hn::IfThenElseZero(is_gap, numbers_of(code, bits));
      gaps_.set(place, gap);
      const Ints elastic = hn::IfThenElse(hn::AndNot(is_again, is_gap), gap, ints(-1));
      all_ticks = all_ticks + real(gap);
      long_ticks = long_ticks + real(hn::IfThenZeroElse(elastic < long_gap_, gap));
      longest_place = hn::IfThenElse(elastic > longest, ints(place), longest_place);
      longest = hn::Max(elastic, longest);
    }
    // Where no gap is long, the longest becomes so.
    promoted_place_ = hn::IfThenElseZero(longest < long_gap_, longest_place);
    const Reals fixed = all_ticks - hn::Max(long_ticks, real(longest));
    stretch_ = hn::Max(duration_ - fixed, mean) / hn::Max(long_ticks, real(long_gap_));
  }

  /// Sorts the events by the moments of their sessions.
  HWY_INLINE void place_events() {
    UserBits random = cohort_.random(Purpose("moments"));
    const auto after = [](Ints moment, Reals step) HWY_ATTR {
      return moment + truncated(hn::Min(step, real(ints(moments) - moment)));
    };
    const double moments_in_a_tick = moments / static_cast<double>(clock_.ends.back());
    const double half_day =
        moments_in_a_tick * day_seconds / 2 / static_cast<double>(order_.timing.tick);
    const Ints slack = ints(static_cast<int64_t>(std::min(most_slack * moments, half_day)) *
                            order_.lives.haste / 256);
    // The user's own session, and the last that an item has drawn them to.
    Ints own = start_, other = ints(-1), moment = own, gap = ints(0);
    Reals elapsed = floats(0);
    auto is_attended = ints(0) < ints(0);
    for (int32_t place = 0; place < cohort_.longest; ++place) {
      const auto is_again = again_at(place);
      if (place > 0) {
        gap = hn::IfThenElse(promoted_place_ == ints(place), long_gap_, gaps_[place]);
        gap = hn::IfThenElse(hn::Or(is_again, gap < long_gap_), gap,
                             truncated(real(gap) * stretch_ + floats(0.5)));
        elapsed = elapsed + real(gap);
      }
      gaps_.set(place, gap);
      const auto goes_on = gap < ints(clock_.session_gap);
      const Ints visit = cohort_.path[place];
      const Window window(cohort_.windows.at(visit & ints(return_mark - 1)));

      const auto was_away = hn::Not(moment == own);
      own = hn::IfThenElse(goes_on, own, after(start_, elapsed * moments_in_a_tick_));
      is_attended = hn::And(is_attended, goes_on);

      const Reals pause = real(hn::IfThenZeroElse(goes_on, gap)) * floats(moments_in_a_tick);
      const Ints next = hn::IfThenElse(is_again, after(moment, pause), other);
      const auto is_near = hn::And(next > hn::Max(window.opens - slack, ints(-1)),
                                   next - slack < window.opens + window.width);
      const auto follows = hn::Or(hn::And(goes_on, hn::Or(is_again, is_near)),
                                  hn::And(is_again, window.holds(next)));
      // A session whose first event has left goes with it.
      const auto leaves =
          hn::Or(hn::And(is_again, was_away), hn::AndNot(is_attended, hn::And(goes_on, follows)));
      const auto stays = hn::AndNot(leaves, window.holds(own));
      is_attended = hn::Or(is_attended, stays);
      const Words fresh = random.next();
      const Words lot =
          hn::IfThenElse(hn::RebindMask(words, visit < ints(return_mark)),
                         hn::ShiftLeft<32 - Window::lot_bits>(hn::BitCast(words, window.lot)) |
                             hn::ShiftRight<Window::lot_bits>(fresh),
                         fresh);
      const Ints wish =
          window.opens +
          hn::BitCast(indices, multiply_wide(lot, hn::BitCast(words, window.width)).high);
      moment = hn::IfThenElse(stays, own, hn::IfThenElse(follows, next, wish));
      other = hn::IfThenElse(stays, other, moment);
      cohort_.keys.set(place,
                       hn::IfThenElse(ints(place) < cohort_.lengths, moment, ints(INT32_MAX)));
      cohort_.places.set(place, ints(place));
    }
    if (!hn::AllTrue(indices, other < ints(0))) cohort_.sort(cohort_.longest);
  }

  /// Turns the cohort's `keys` from moments into ticks.
  HWY_INLINE void tell_times() {
    UserBits random = cohort_.random(Purpose("hours"));
    const UsualHours usual(order_.rhythm.habit, random);
    const Ints last = ints(clock_.last_tick);
    const Ints latest =
        last - truncated(share_of(random.next()) *
                         floats(std::min(clock_.session_gap, clock_.last_tick / 2)));
    const auto grain = static_cast<uint32_t>(order_.rhythm.grain);
    // A product divides by the grain, which is no power of 2.
    const int shift = static_cast<int>(std::bit_width(grain)) - 1;
    const Words inverse =
        hn::Set(words, static_cast<uint32_t>((uint64_t{1} << (32 + shift)) / grain + 1));
    const Ints least_pause = ints(std::max<int64_t>(clock_.session_gap, grain));
    const Ints pause_bits = ints(std::bit_ceil<uint32_t>(4 * clock_.session_gap) - 1);
    // Short loops keep more loads under way.
    for (int32_t step = 0; step < cohort_.longest; ++step) {
      const Ints moment = hn::Min(cohort_.keys[step], ints(moments - 1));
      starts_.set(step, interpolated<cell_bits>(clock_.cells.data(), moment));
    }
    for (int32_t step = 0; step < cohort_.longest && !clock_.hours.empty(); ++step)
      starts_.set(step, ticks_at(starts_[step], usual));
    Ints session = ints(-1), time = ints(0);
    for (int32_t step = 0; step < cohort_.longest; ++step) {
      const Ints moment = cohort_.keys[step];
      // Reflected, since a bound would gather users in one second.
      const Ints start = hn::Max(last - hn::Abs(last - hn::Abs(starts_[step])), ints(0));
      if (step > 0) {
        // Sessions that would overlap stay apart, by a pause that the gap's low bits vary.
        const Ints drawn = gaps_.at(cohort_.places[step]);
        const Ints gap = hn::Min(drawn, least_pause + (drawn & pause_bits));
        time = time + hn::Min(gap, hn::Max(latest - time, ints(0)));
      }
      time = hn::IfThenElse(moment == session, time, hn::Max(start, time));
      session = moment;
      const Words grains =
          hn::ShiftRightSame(multiply_wide(hn::BitCast(words, time), inverse).high, shift);
      cohort_.keys.set(step, grain > 1 ? hn::BitCast(indices, grains) * ints(grain) : time);
    }
  }

 private:
  /// Moves a `habit` of each user's sessions into a band of the day's traffic, and keeps their
  /// order. Bands tile the day, so all users together keep its rhythm.
  struct UsualHours {
    HWY_INLINE UsualHours(int64_t habit, UserBits& random)
        : share(static_cast<double>(habit) / 257) {
      const Reals width = floats(1 - band_narrowing * share);
      const Reals edge = share_of(random.next()) - width * share_of(random.next());
      const Reals low = hn::Max(edge, floats(0));
      const Reals density =
          floats(share) / hn::Max(hn::Min(edge + width, floats(1)) - low, floats(0x1p-16));
      slope = floats(1) / (floats(1 - share) + density);
      offset = low * density;
    }
    HWY_INLINE Reals operator()(Reals of_day) const {
      const Reals outside = floats(1 / (1 - share));
      return hn::Min(of_day * outside,
                     hn::Max((of_day + offset) * slope, (of_day - floats(share)) * outside));
    }

    double share;
    Reals slope;
    Reals offset;
  };

  /// Between two entries of a table, at a place with so many bits after the point.
  template <int Bits>
  static HWY_INLINE Ints interpolated(const int32_t* table, Ints place) {
    const Ints low = look_up(table, hn::ShiftRight<Bits>(place));
    const Ints rise = look_up(table + 1, hn::ShiftRight<Bits>(place)) - low;
    return low + truncated(real(rise) * real(bits_of<0, Bits>(place)) * floats(1.0 / (1 << Bits)));
  }

  HWY_INLINE Ints ticks_at(Ints days, const UsualHours& usual) const {
    const Ints day = hn::ShiftRight<day_bits>(days);
    const Ints weekday = day - ints(7) * truncated((real(day) + floats(0.5)) * floats(1.0 / 7));
    const Reals of_day = usual(real(bits_of<0, day_bits>(days)) * floats(1.0 / (1 << day_bits)));
    const Ints place =
        truncated(hn::Min(of_day, floats(1 - 0x1p-20)) * floats(codes_in_a_row << 12));
    return day * ints(day_seconds) - ints(order_.rhythm.lead) +
           interpolated<12>(clock_.hours.data(),
                            weekday * ints((codes_in_a_row + 1) << 12) + place);
  }

  HWY_INLINE hn::Mask<decltype(indices)> again_at(int32_t place) const {
    const Ints change = cohort_.path[place] ^ cohort_.path[std::max(place - 1, 0)];
    return (change & ints(return_mark - 1)) == ints(place > 0 ? 0 : -1);
  }

  /// A row of the tables of lifetimes, by `Timing::era_score`.
  HWY_INLINE Ints draw_era(Ints bits) const {
    Ints seasons = ints(0), last_debut = ints(0);
    for (int32_t index = 0; index < cohort_.highest_degree; ++index) {
      const Ints habits = hn::IfThenElseZero(ints(index) < cohort_.degrees, cohort_.habits[index]);
      seasons = seasons + bits_of<8, 8>(habits);
      last_debut = hn::Max(last_debut, bits_of<16, 8>(habits));
    }
    const Reals degree = real(cohort_.degrees);
    const Reals score = real(seasons) / degree + floats(debut_weight) * real(last_debut);
    const Ints first_row = (doublings_of(hn::Min(degree, floats(0x1p24))) - ints(1)) * ints(eras);
    const bool is_one_class = hn::AllTrue(indices, first_row == ints(hn::GetLane(first_row)));
    Ints row = first_row, choices = ints(1);
    for (int32_t era = 0; era + 1 < eras; ++era) {
      const float* limits = &order_.timing.era_limits[era];
      const Reals limit =
          is_one_class ? floats(limits[hn::GetLane(first_row)]) : look_up(limits, first_row);
      row = row - hn::BitCast(indices, hn::VecFromMask(reals, limit < score));
      choices = choices - hn::BitCast(indices, hn::VecFromMask(reals, limit == score));
    }
    // Users whose scores tie with limits are spread over those eras.
    return row + hn::ShiftRight<16>(bits * choices);
  }

  HWY_INLINE Reals even_time_at(Ints moment) const {
    const Ints period = hn::ShiftRight<period_bits>(moment);
    return between(look_up(clock_.ends.data(), period), look_up(&clock_.ends[1], period),
                   real(bits_of<0, period_bits>(moment)) * floats(1.0 / (1 << period_bits)));
  }

  HWY_INLINE Ints moment_at(Reals even_time) const {
    Ints period = ints(0);
    for (int32_t step = 128; step > 0; step /= 2) {
      const auto is_later = look_up(&clock_.ends[step], period) < even_time;
      period = period + hn::IfThenElseZero(hn::RebindMask(indices, is_later), ints(step));
    }
    period = hn::Min(period, ints(254));
    const Reals begin = look_up(clock_.ends.data(), period);
    const Reals share =
        (even_time - begin) / hn::Max(look_up(&clock_.ends[1], period) - begin, floats(0x1p-20));
    return hn::ShiftLeft<period_bits>(period) +
           truncated(hn::Min(share * floats(1 << period_bits), floats((1 << period_bits) - 1)));
  }

  Strip<int32_t> gaps_;
  Strip<int32_t> starts_;
  Ints start_ = ints(0);
  Reals duration_ = floats(0);
  Reals moments_in_a_tick_ = floats(0);
  /// The user's mean gap, rounded up.
  Ints long_gap_ = ints(0);
  Ints promoted_place_ = ints(0);
  Reals stretch_ = floats(0);
  const Order& order_;
  const Clock& clock_;
  Cohort& cohort_;
};

}  // namespace ratesynth::columns::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
