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

int32_t weigh_groups(std::span<const int32_t> scores, const int32_t* limits, int32_t* totals) {
  // With at most `max_embeddings` groups, the weights sum to at most 2^30.
  constexpr int32_t weight_octaves = 20;
  auto highest = hn::Set(wholes, padding_bias);
  for (size_t group = 0; group < scores.size(); group += hn::Lanes(wholes)) {
    highest = hn::Max(highest, hn::Load(wholes, &scores[group]));
  }
  const int32_t unit = hn::GetLane(hn::MaxOfLanes(wholes, highest)) - weight_octaves * octave;
  for (size_t lane = 0; lane < lane_block; lane += hn::Lanes(wholes)) {
    auto total = hn::Zero(wholes);
    for (size_t group = lane; group < scores.size(); group += lane_block) {
      const auto above =
          hn::Sub(hn::Load(wholes, &scores[group]), hn::Set(wholes, unit - log_of_one));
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

void key_tail_places(int32_t unit, int32_t weight, int32_t count, NoiseKey noise_key,
                     int32_t* keys) {
  // A key of log(rate / u) passes a threshold with a chance in proportion to the rate.
  const float rate = static_cast<float>(weight) / static_cast<float>(count);
  const int32_t base = unit + (std::bit_cast<int32_t>(rate) >> mantissa_to_octave) + 31 * octave;
  for (int32_t place = 0; place < padded(count); place += static_cast<int32_t>(hn::Lanes(wholes))) {
    const auto counters = scatter(counting_from(max_embeddings + place));
    const auto key = hn::Sub(hn::Set(wholes, base), rough_log(random_bits(counters, noise_key)));
    const auto real = hn::Lt(counting_from(place), hn::Set(wholes, count));
    hn::Store(hn::IfThenElse(real, key, hn::Set(wholes, padding_bias)), wholes, keys + place);
  }
}

HWY_INLINE int32_t count_above(std::span<const int32_t> head_keys,
                               std::span<const int32_t> tail_keys, int32_t bound) {
  auto counts = hn::Zero(wholes);
  for (const auto keys : {head_keys, tail_keys}) {
#pragma GCC unroll 4
    for (size_t place = 0; place < keys.size(); place += hn::Lanes(wholes)) {
      const auto above = hn::Lt(hn::Set(wholes, bound), hn::Load(wholes, &keys[place]));
      counts = count_in(counts, above);
    }
  }
  return hn::GetLane(hn::SumOfLanes(wholes, counts));
}

int32_t take_highest(std::span<int32_t> head_keys, std::span<int32_t> tail_keys, int32_t wanted,
                     int32_t& threshold, const int32_t* head_items, int32_t* taken) {
  // More than `wanted` keys lie above `low`, and fewer above `high`.
  struct Probe {
    int32_t bound;
    int32_t count;
  };
  std::array<Probe, 2> ends{{{padding_bias / 2, -1}, {-padding_bias / 2, -1}}};
  const Probe& low = ends[0];
  const Probe& high = ends[1];
  const auto log_of = [](int32_t count) {
    return std::bit_cast<int32_t>(static_cast<float>(count) + 0.5F) >> mantissa_to_octave;
  };
  int32_t bound = threshold;
  for (int32_t round = 0;; ++round) {
    bound = std::clamp(bound, low.bound + 1, high.bound - 1);
    const int32_t count = count_above(head_keys, tail_keys, bound);
    if (count == wanted) break;
    ends[count < wanted] = {bound, count};
    if (high.bound - low.bound <= 1) {
      bound = high.bound;
      int32_t missing = wanted - high.count;
      for (const auto keys : {head_keys, tail_keys}) {
        for (int32_t& key : keys) key += key == bound && missing-- > 0;
      }
      break;
    }
    // Guess that the count doubles with the odds, and interpolate once both ends are known. Halving
    // ends the search where keys lie otherwise.
    if (round >= 12) {
      bound = (low.bound + high.bound) / 2;
    } else if (low.count < 0 || high.count < 0) {
      bound += (log_of(count) - log_of(wanted)) * (3 + round * round) / 2;
    } else {
      bound = low.bound + static_cast<int32_t>(static_cast<float>(high.bound - low.bound) *
                                               static_cast<float>(low.count - wanted) /
                                               static_cast<float>(low.count - high.count));
    }
  }
  threshold = bound;

  int64_t count = 0;
  for (size_t place = 0; place < head_keys.size(); place += hn::Lanes(wholes)) {
    const auto above = hn::Gt(hn::Load(wholes, &head_keys[place]), hn::Set(wholes, bound));
    count += sampling::HWY_NAMESPACE::store_kept(wholes, hn::Load(wholes, head_items + place),
                                                 above, taken + count);
  }
  return static_cast<int32_t>(count);
}

}  // namespace ratesynth::methods::factors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::methods::factors {

HWY_EXPORT(weigh_groups);
HWY_EXPORT(key_tail_places);
HWY_EXPORT(take_highest);
HWY_EXPORT(draw_groups);

int32_t weigh_groups(std::span<const int32_t> scores, const int32_t* limits, int32_t* totals) {
  return HWY_DYNAMIC_DISPATCH(weigh_groups)(scores, limits, totals);
}

void key_tail_places(int32_t unit, int32_t weight, int32_t count, NoiseKey noise_key,
                     int32_t* keys) {
  HWY_DYNAMIC_DISPATCH(key_tail_places)(unit, weight, count, noise_key, keys);
}

int32_t take_highest(std::span<int32_t> head_keys, std::span<int32_t> tail_keys, int32_t wanted,
                     int32_t& threshold, const int32_t* head_items, int32_t* taken) {
  return HWY_DYNAMIC_DISPATCH(take_highest)(head_keys, tail_keys, wanted, threshold, head_items,
                                            taken);
}

void draw_groups(std::span<const int32_t> totals, const int32_t* lane_starts, NoiseKey noise_key,
                 std::span<int32_t> groups) {
  HWY_DYNAMIC_DISPATCH(draw_groups)(totals, lane_starts, noise_key, groups);
}

}  // namespace ratesynth::methods::factors
#endif
