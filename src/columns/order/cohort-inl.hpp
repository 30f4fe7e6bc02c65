// Included once for each instruction set.
#if defined(RATESYNTH_COHORT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RATESYNTH_COHORT_INL
#undef RATESYNTH_COHORT_INL
#else
#define RATESYNTH_COHORT_INL
#endif

#include <hwy/aligned_allocator.h>

#include <numeric>

#include "columns/order/sequencer.hpp"
#include "ratesynth/sampling/user_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::columns::HWY_NAMESPACE {

using namespace sampling::HWY_NAMESPACE;
using Ints = hn::Vec<decltype(indices)>;
using Reals = hn::Vec<decltype(reals)>;

HWY_INLINE Ints ints(int64_t value) { return hn::Set(indices, static_cast<int32_t>(value)); }
HWY_INLINE Reals floats(double value) { return hn::Set(reals, static_cast<float>(value)); }
HWY_INLINE Ints truncated(Reals v) { return hn::ConvertTo(indices, v); }
HWY_INLINE Reals real(Ints v) { return hn::ConvertTo(reals, v); }
HWY_INLINE Reals between(Reals from, Reals to, Reals share) { return from + (to - from) * share; }

/// `Count` bits, from bit `First` up.
template <int First, int Count>
HWY_INLINE Ints bits_of(auto v) {
  return hn::BitCast(indices, hn::ShiftRight<First>(hn::BitCast(words, v))) &
         ints((int64_t{1} << Count) - 1);
}

/// In [0, 1).
HWY_INLINE Reals share_of(Words bits) { return real(bits_of<8, 24>(bits)) * floats(0x1p-24); }

template <class T>
HWY_INLINE auto look_up(const T* table, Ints places) {
  return hn::GatherIndex(hn::Rebind<T, decltype(words)>(), table, places);
}

HWY_INLINE Ints code_at(const CodeRows& codes, Ints row, Ints place) {
  const Ints four = look_up(reinterpret_cast<const int32_t*>(codes.data()),
                            hn::ShiftLeft<6>(row) + hn::ShiftRight<2>(place));
  return (four >> hn::ShiftLeft<3>(place & ints(3))) & ints(255);
}

/// For each of some steps, a vector with a value for each user.
template <class T>
class Strip {
 public:
  explicit Strip(int64_t steps) : values_(hwy::AllocateAligned<T>(steps * lanes)) {
    if (!values_) throw std::bad_alloc();
  }

  HWY_INLINE auto operator[](int64_t step) const { return hn::Load(tag, &values_[step * lanes]); }
  HWY_INLINE void set(int64_t step, auto v) { hn::Store(v, tag, &values_[step * lanes]); }
  HWY_INLINE T& operator()(int64_t step, int lane) { return values_[step * lanes + lane]; }
  /// Each user's value at a step of their own.
  HWY_INLINE auto at(Ints steps) const {
    return look_up(values_.get(),
                   hn::ShiftLeft<std::countr_zero<uint32_t>(lanes)>(steps) + hn::Iota(indices, 0));
  }

 private:
  static constexpr hn::Rebind<T, decltype(words)> tag{};
  hwy::AlignedFreeUniquePtr<T[]> values_;
};

/// As many users as a vector has lanes, of about equal length. Steps past a user's own end hold
/// values that are harmless, and unused.
struct Cohort {
  Cohort(int64_t most_items, int64_t most_events)
      : items(most_items),
        habits(most_items),
        windows(most_items),
        path(most_events),
        keys(most_events),
        places(most_events) {}

  /// A stage has a stream of its own, since it draws as often as the longest user needs.
  HWY_INLINE UserBits random(Purpose stage) const {
    const auto word = [&](int number)
                          HWY_ATTR { return hn::LoadU(words, user_keys->words(number) + first); };
    return {word(1) + hn::Set(words, stage.tag), word(2) | hn::Set(words, 1),
            word(3) ^ (word(0) * hn::Set(words, stage.tag))};
  }

  /// Sorts each user's `keys` and `places` by Batcher's merge exchange (Knuth's algorithm 5.2.2M).
  HWY_INLINE void sort(int32_t steps) {
    std::array<int32_t, lanes> own_steps;
    hn::StoreU(lengths, indices, own_steps.data());
    // A bot beside short users would have all lanes pay for its length, and out of the cache.
    if (steps > 1024 && std::accumulate(own_steps.begin(), own_steps.begin() + users, int64_t{0}) <
                            int64_t{6} * steps) {
      for (int lane = 0; lane < users; ++lane) sort_lane(lane, own_steps[lane]);
      return;
    }
    const auto top = static_cast<int32_t>(std::bit_floor<uint32_t>(steps - 1));
    for (int32_t bit = top; bit > 0; bit /= 2) {
      for (int32_t half = top, side = 0, reach = bit; reach > 0;
           side = bit, reach = half - bit, half /= 2) {
        for (int32_t low = side; low + reach < steps; low = (((low | bit) + 1) & ~bit) | side)
          exchange(low, low + reach);
      }
    }
  }

  void sort_lane(int lane, int32_t steps) {
    std::vector<int64_t> pairs(steps);
    for (int32_t step = 0; step < steps; ++step)
      pairs[step] = int64_t{keys(step, lane)} << 32 | places(step, lane);
    std::ranges::sort(pairs);
    for (int32_t step = 0; step < steps; ++step) {
      keys(step, lane) = static_cast<int32_t>(pairs[step] >> 32);
      places(step, lane) = static_cast<int32_t>(pairs[step]);
    }
  }

  HWY_INLINE void exchange(int32_t low, int32_t high) {
    const Ints low_key = keys[low], high_key = keys[high];
    const Ints low_place = places[low], high_place = places[high];
    const auto swaps =
        hn::Or(high_key < low_key, hn::And(high_key == low_key, high_place < low_place));
    keys.set(low, hn::Min(low_key, high_key));
    keys.set(high, hn::Max(low_key, high_key));
    places.set(low, hn::IfThenElse(swaps, high_place, low_place));
    places.set(high, hn::IfThenElse(swaps, low_place, high_place));
  }

  Ints degrees = ints(0);
  Ints lengths = ints(0);
  /// The lanes in use.
  int users = 0;
  int32_t highest_degree = 0;
  int32_t longest = 0;
  /// The users' keys are these, from `first` on.
  const sampling::UserKeys* user_keys = nullptr;
  int64_t first = 0;
  // By index, which is a place in the user's row.
  Strip<int32_t> items;
  Strip<int32_t> habits;
  Strip<int32_t> windows;
  /// For each event its index, with `return_mark` on all of an item's events but one.
  Strip<int32_t> path;
  Strip<int32_t> keys;
  Strip<int32_t> places;
};

constexpr int32_t return_mark = 1 << 30;

/// The moments at which a user may meet an item. It is packed into the item's debut, how often the
/// rest of the span is halved, and about where in the window the user would come unprompted.
struct Window {
  static constexpr int lot_bits = 12;

  /// Of one user, in cells. The wish is where the lot falls.
  struct Cells {
    uint32_t opens;
    uint32_t width;
    uint32_t wish;
  };
  static HWY_INLINE Cells cells_of(uint32_t packed) {
    const uint32_t opens = packed >> 16;
    const uint32_t width = ((moments >> cell_bits) - opens) >> (packed >> lot_bits & 15);
    return {opens, width, opens + (width * (packed % (1 << lot_bits)) >> lot_bits)};
  }

  HWY_INLINE explicit Window(Ints packed)
      : opens(hn::ShiftLeft<cell_bits>(bits_of<16, 16>(packed))),
        width(
            hn::Max((ints(moments) - opens) >> bits_of<lot_bits, 4>(packed), ints(1 << cell_bits))),
        lot(bits_of<0, lot_bits>(packed)) {}

  HWY_INLINE auto holds(Ints moment) const {
    return hn::AndNot(moment < opens, moment < opens + width);
  }

  Ints opens;
  Ints width;
  Ints lot;
};

}  // namespace ratesynth::columns::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
