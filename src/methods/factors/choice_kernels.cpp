#include "methods/factors/sampler_kernels.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/factors/choice_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/factors/noise-inl.hpp"
#include "ratesynth/sampling/store_kept-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::methods::factors::HWY_NAMESPACE {

HWY_INLINE hn::Vec<Wholes> wide_keys(const Key* keys) {
  return hn::PromoteTo(wholes, hn::Load(few_keys, keys));
}

int32_t weigh_groups(std::span<const Key> scores, const int32_t* limits, int32_t* totals) {
  // With at most `max_embeddings` groups, the weights sum to at most 2^30.
  constexpr int32_t weight_octaves = 20;
  auto highest = hn::Set(wholes, padding_key);
  for (size_t group = 0; group < scores.size(); group += hn::Lanes(wholes)) {
    highest = hn::Max(highest, wide_keys(&scores[group]));
  }
  const int32_t unit = hn::GetLane(hn::MaxOfLanes(wholes, highest)) - weight_octaves * octave;
  for (size_t lane = 0; lane < lane_block; lane += hn::Lanes(wholes)) {
    auto total = hn::Zero(wholes);
    for (size_t group = lane; group < scores.size(); group += lane_block) {
      const auto above = hn::Sub(wide_keys(&scores[group]), hn::Set(wholes, unit - log_of_one));
      const auto bits =
          hn::ShiftLeft<mantissa_to_octave>(hn::Max(above, hn::Set(wholes, log_of_one)));
      const auto weight = hn::NearestInt(hn::BitCast(reals, bits));
      total = hn::Add(total, hn::Min(weight, hn::Load(wholes, limits + group)));
      hn::Store(total, wholes, totals + group);
    }
  }
  return unit;
}

constexpr bool is_wide = hn::MaxLanes(wholes) >= lane_block / 2;

/// From a table of `lane_block` entries.
HWY_INLINE hn::Vec<Wholes> look_up(const int32_t* table, hn::Vec<Wholes> places) {
  if constexpr (!is_wide) return hn::GatherIndex(wholes, table, places);
  constexpr int32_t lanes = hn::MaxLanes(wholes);
  if constexpr (lanes == lane_block) {
    return hn::TableLookupLanes(hn::LoadU(wholes, table), hn::IndicesFromVec(wholes, places));
  }
  const auto inside = hn::IndicesFromVec(wholes, hn::And(places, hn::Set(wholes, lanes - 1)));
  return hn::IfThenElse(hn::Lt(places, hn::Set(wholes, lanes)),
                        hn::TableLookupLanes(hn::LoadU(wholes, table), inside),
                        hn::TableLookupLanes(hn::LoadU(wholes, table + lanes), inside));
}

/// Adds 1 in the lanes of the mask.
HWY_INLINE hn::Vec<Wholes> count_in(hn::Vec<Wholes> counts, hn::Mask<Wholes> mask) {
  if constexpr (HWY_TARGET == HWY_AVX3) {
    return hn::IfThenElse(mask, hn::Add(counts, hn::Set(wholes, 1)), counts);
  }
  return hn::Sub(counts, hn::VecFromMask(wholes, mask));
}

void draw_groups(std::span<const int32_t> totals, const int32_t* lane_starts, NoiseKey noise_key,
                 std::span<int32_t> groups) {
  const int32_t weight = lane_starts[lane_block];
  const auto scale = hn::Set(reals, static_cast<float>(weight) * 0x1p-31F);
  for (size_t place = 0; place < groups.size(); place += hn::Lanes(wholes)) {
    const auto bits = hn::ConvertTo(reals, random_bits(scatter(counting_from(place)), noise_key));
    auto mark = hn::Min(hn::NearestInt(hn::Mul(bits, scale)), hn::Set(wholes, weight - 1));
    auto lane = hn::Zero(wholes);
    for (int32_t step = lane_block / 2; step > 0; step /= 2) {
      const auto further = hn::Add(lane, hn::Set(wholes, step));
      lane = hn::IfThenElse(hn::Lt(mark, look_up(lane_starts, further)), lane, further);
    }
    mark = hn::Sub(mark, look_up(lane_starts, lane));
    auto group = lane;
    if constexpr (is_wide) {
      // Looking at every total from registers is quicker than gathering a few from memory.
      auto passed = hn::Zero(wholes);
      const auto above_mark = hn::Add(mark, hn::Set(wholes, 1));
      for (size_t row = 0; row < totals.size(); row += lane_block) {
        passed = count_in(passed, hn::Lt(look_up(&totals[row], lane), above_mark));
      }
      group = hn::Add(group, hn::ShiftLeft<std::countr_zero(unsigned{lane_block})>(passed));
    } else {
      for (size_t left = totals.size() / lane_block; left > 1; left -= left / 2) {
        const auto step = static_cast<int32_t>(left / 2 * lane_block);
        const auto total = hn::GatherIndex(wholes, totals.data() + step - lane_block, group);
        group = hn::IfThenElse(hn::Lt(mark, total), group, hn::Add(group, hn::Set(wholes, step)));
      }
    }
    hn::StoreU(group, wholes, &groups[place]);
  }
}

void key_tail_places(int32_t unit, int32_t weight, int32_t count, NoiseKey noise_key, Key* keys) {
  // A key of log(rate / u) passes a threshold with a chance in proportion to the rate.
  const float rate = static_cast<float>(weight) / static_cast<float>(count);
  const int32_t base = unit + (std::bit_cast<int32_t>(rate) >> mantissa_to_octave) + 31 * octave;
  for (int32_t place = 0; place < padded_keys(count);
       place += static_cast<int32_t>(hn::Lanes(wholes))) {
    const auto counters = scatter(counting_from(max_embeddings + place));
    const auto key = hn::Sub(hn::Set(wholes, base), rough_log(random_bits(counters, noise_key)));
    const auto real = hn::Lt(counting_from(place), hn::Set(wholes, count));
    const auto bounded = hn::IfThenElse(real, hn::Max(key, hn::Set(wholes, padding_key + 1)),
                                        hn::Set(wholes, padding_key));
    hn::Store(hn::DemoteTo(few_keys, bounded), few_keys, keys + place);
  }
}

HWY_INLINE float count_above(std::span<const Key> keys, float bound) {
  const auto bounds = hn::Set(shorts, static_cast<Key>(bound));
  size_t count = 0;
#if HWY_TARGET == HWY_AVX2
  // Its masks are slow to count one by one. No lane of these sums overflows.
  constexpr size_t run = 1 << 18;
  for (size_t first = 0; first < keys.size(); first += run) {
    auto counts = hn::Zero(shorts);
#pragma GCC unroll 4
    for (size_t place = first; place < std::min(first + run, keys.size());
         place += hn::Lanes(shorts))
      counts =
          hn::Sub(counts, hn::VecFromMask(shorts, hn::Lt(bounds, hn::Load(shorts, &keys[place]))));
    const auto pairs = hn::BitCast(hn::Repartition<int32_t, decltype(shorts)>(), counts);
    count += hn::GetLane(hn::SumOfLanes(
        wholes, hn::Add(hn::ShiftRight<16>(pairs), hn::And(pairs, hn::Set(wholes, 0xFFFF)))));
  }
#else
#pragma GCC unroll 4
  for (size_t place = 0; place < keys.size(); place += hn::Lanes(shorts))
    count += hn::CountTrue(shorts, hn::Lt(bounds, hn::Load(shorts, &keys[place])));
#endif
  return static_cast<float>(static_cast<int64_t>(count));
}

/// Of the keys just above `bound`, lowers all that come after the `wanted` have been found.
void break_tie(std::span<Key> keys, Key bound, int64_t missing) {
  const auto tied = static_cast<Key>(bound + 1);
  for (size_t first = 0; first < keys.size(); first += hn::Lanes(shorts)) {
    if (hn::AllFalse(shorts, hn::Eq(hn::Load(shorts, &keys[first]), hn::Set(shorts, tied))))
      continue;
    for (Key& key : keys.subspan(first, hn::Lanes(shorts)))
      key = static_cast<Key>(key - (key == tied && missing-- <= 0));
  }
}

/// Where the users' thresholds may lie: more than the wanted keys are above `low`, and fewer above
/// `high`. A count is negative until it is known.
struct Brackets {
  using Lanes = std::array<float, scored_users>;
  Lanes low, high, low_counts, high_counts, counts;
};

/// Takes in the counts at the thresholds, and moves those. Returns a bit for each user who goes on.
HWY_INLINE uint32_t narrow(Brackets& brackets, Selections& selections, int32_t round) {
  constexpr hn::CappedTag<float, scored_users> users;
  constexpr hn::RebindToSigned<decltype(users)> bits;
  uint32_t open = 0;
  for (size_t first = 0; first < scored_users; first += hn::Lanes(users)) {
    const auto load = [&](const Brackets::Lanes& of)
                          HWY_ATTR { return hn::LoadU(users, &of[first]); };
    const auto update = [&](Brackets::Lanes& of, auto where, auto value) HWY_ATTR {
      const auto updated = hn::IfThenElse(where, value, load(of));
      hn::StoreU(updated, users, &of[first]);
      return updated;
    };
    const auto log_of = [&](auto count) HWY_ATTR {
      return hn::ConvertTo(users, hn::BitCast(bits, hn::Add(count, hn::Set(users, 0.5F))));
    };
    const auto bound = load(selections.thresholds);
    const auto wanted = load(selections.wanted);
    const auto count = load(brackets.counts);
    const auto low = update(brackets.low, hn::Gt(count, wanted), bound);
    const auto low_count = update(brackets.low_counts, hn::Gt(count, wanted), count);
    const auto high = update(brackets.high, hn::Lt(count, wanted), bound);
    const auto high_count = update(brackets.high_counts, hn::Lt(count, wanted), count);

    // Guess that the count doubles with the odds, and interpolate once both ends are known. Halving
    // ends the search where keys lie otherwise.
    const float stride = static_cast<float>(3 + round * round) / (2 << mantissa_to_octave);
    const auto guessed =
        hn::MulAdd(hn::Sub(log_of(count), log_of(wanted)), hn::Set(users, stride), bound);
    const auto share = hn::Div(hn::Sub(low_count, wanted), hn::Sub(low_count, high_count));
    auto next = hn::IfThenElse(hn::Lt(hn::Min(low_count, high_count), hn::Zero(users)), guessed,
                               hn::MulAdd(hn::Sub(high, low), share, low));
    if (round >= 10) next = hn::Mul(hn::Add(low, high), hn::Set(users, 0.5F));
    const auto one = hn::Set(users, 1);
    const auto goes_on = hn::And(hn::Ne(count, wanted), hn::Gt(hn::Sub(high, low), one));
    update(selections.thresholds, goes_on,
           hn::Min(hn::Max(hn::Round(next), hn::Add(low, one)), hn::Sub(high, one)));
    std::array<uint8_t, 8> mask{};
    hn::StoreMaskBits(users, goes_on, mask.data());
    open |= mask[0] << first;
  }
  return open;
}

void find_thresholds(Selections& selections) {
  constexpr float highest = std::numeric_limits<Key>::max();
  Brackets brackets;
  brackets.low.fill(padding_key);
  brackets.high.fill(highest);
  brackets.low_counts.fill(-1);
  brackets.high_counts.fill(-1);
  for (float& guess : selections.thresholds) guess = std::clamp(guess, 1 - highest, highest - 1);
  for (uint32_t round = 0, open = (1 << scored_users) - 1; open != 0; ++round) {
    for (; open != 0; open &= open - 1) {
      const int user = std::countr_zero(open);
      brackets.counts[user] = count_above(selections.keys[user], selections.thresholds[user]);
    }
    open = narrow(brackets, selections, static_cast<int32_t>(round));
  }
  for (int user = 0; user < scored_users; ++user) {
    if (brackets.counts[user] == selections.wanted[user]) continue;
    selections.thresholds[user] = brackets.low[user];
    break_tie(
        selections.keys[user], static_cast<Key>(brackets.low[user]),
        static_cast<int64_t>(selections.wanted[user] - std::max(brackets.high_counts[user], 0.0F)));
  }
}

int32_t take_above(std::span<const Key> keys, Key threshold, const int32_t* items, int32_t* taken) {
  int64_t count = 0;
  for (size_t first = 0; first < keys.size(); first += hn::Lanes(shorts)) {
    const uint64_t above = sampling::HWY_NAMESPACE::bits_of(
        shorts, hn::Gt(hn::Load(shorts, &keys[first]), hn::Set(shorts, threshold)));
#pragma GCC unroll 2
    for (size_t place = 0; place < hn::MaxLanes(shorts); place += hn::MaxLanes(wholes))
      count += sampling::HWY_NAMESPACE::store_kept(wholes, hn::Load(wholes, items + first + place),
                                                   above >> place, taken + count);
  }
  return static_cast<int32_t>(count);
}

}  // namespace ratesynth::methods::factors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::methods::factors {

HWY_EXPORT(weigh_groups);
HWY_EXPORT(key_tail_places);
HWY_EXPORT(find_thresholds);
HWY_EXPORT(take_above);
HWY_EXPORT(draw_groups);

int32_t weigh_groups(std::span<const Key> scores, const int32_t* limits, int32_t* totals) {
  return HWY_DYNAMIC_DISPATCH(weigh_groups)(scores, limits, totals);
}

void key_tail_places(int32_t unit, int32_t weight, int32_t count, NoiseKey noise_key, Key* keys) {
  HWY_DYNAMIC_DISPATCH(key_tail_places)(unit, weight, count, noise_key, keys);
}

void find_thresholds(Selections& selections) { HWY_DYNAMIC_DISPATCH(find_thresholds)(selections); }

int32_t take_above(std::span<const Key> keys, Key threshold, const int32_t* items, int32_t* taken) {
  return HWY_DYNAMIC_DISPATCH(take_above)(keys, threshold, items, taken);
}

void draw_groups(std::span<const int32_t> totals, const int32_t* lane_starts, NoiseKey noise_key,
                 std::span<int32_t> groups) {
  HWY_DYNAMIC_DISPATCH(draw_groups)(totals, lane_starts, noise_key, groups);
}

}  // namespace ratesynth::methods::factors
#endif
