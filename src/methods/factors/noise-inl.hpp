// The noise that the sampler's kernels share. Included once for each instruction set.
#if defined(RATESYNTH_FACTORS_NOISE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RATESYNTH_FACTORS_NOISE_INL
#undef RATESYNTH_FACTORS_NOISE_INL
#else
#define RATESYNTH_FACTORS_NOISE_INL
#endif

#include <hwy/highway.h>

#include <bit>

#include "methods/factors/sampler_kernels.hpp"
#include "ratesynth/sampling/user_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::methods::factors::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Reals = hn::CappedTag<float, lane_block>;
using Wholes = hn::RebindToSigned<Reals>;
using Words = hn::RebindToUnsigned<Reals>;
constexpr Reals reals;
constexpr Wholes wholes;
constexpr Words words;
constexpr hn::CappedTag<Key, key_block> shorts;
/// As many keys as `wholes` has lanes.
constexpr hn::Rebind<Key, Wholes> few_keys;
using Shorts = hn::Vec<decltype(shorts)>;

// A float's bits rise by 2^23 when it doubles, and evenly between: a logarithm good to 6%, which
// only bends the noise a little. Calibration sees the same noise.
constexpr int mantissa_to_octave = 23 - std::countr_zero(uint32_t{octave});
constexpr int32_t log_of_one = 127 * octave;

HWY_INLINE hn::Vec<Wholes> rough_log(hn::Vec<Wholes> positive) {
  return hn::ShiftRight<mantissa_to_octave>(hn::BitCast(wholes, hn::ConvertTo(reals, positive)));
}

// `Iota` would build its lanes in memory at every call.
HWY_INLINE hn::Vec<Wholes> counting_from(size_t first) {
  alignas(64) static constexpr std::array<int32_t, lane_block> lanes{0, 1, 2,  3,  4,  5,  6,  7,
                                                                     8, 9, 10, 11, 12, 13, 14, 15};
  return hn::Add(hn::Load(wholes, lanes.data()), hn::Set(wholes, static_cast<int32_t>(first)));
}

/// The same for every user, so it is done once for all of a batch.
HWY_INLINE hn::Vec<Words> scatter(hn::Vec<Wholes> counters) {
  const auto spread = hn::Mul(hn::BitCast(words, counters), hn::Set(words, 0x9E3779B1U));
  return hn::Xor(spread, hn::ShiftRight<15>(spread));
}

/// 31 random bits for each of the scattered counters.
HWY_INLINE hn::Vec<Wholes> random_bits(hn::Vec<Words> scattered, NoiseKey key) {
  const auto bits = sampling::HWY_NAMESPACE::mix(hn::Xor(scattered, hn::Set(words, key.first)),
                                                 hn::Set(words, key.second));
  return hn::BitCast(wholes, hn::ShiftRight<1>(bits));
}

HWY_INLINE hn::Vec<Wholes> logistic_noise(hn::Vec<Words> scattered, NoiseKey key) {
  const auto bits = random_bits(scattered, key);
  const auto rest = hn::Xor(bits, hn::Set(wholes, 0x7FFFFFFF));
  return hn::ShiftRight<mantissa_to_octave>(
      hn::Sub(hn::BitCast(wholes, hn::ConvertTo(reals, bits)),
              hn::BitCast(wholes, hn::ConvertTo(reals, rest))));
}

/// The difference of two even numbers of 15 bits: a triangle around 0, with this deviation.
constexpr float triangle_deviation = (1 << 15) / 2.4494897F;

HWY_INLINE hn::Vec<Reals> triangle(hn::Vec<Wholes> counters, NoiseKey key) {
  const auto bits = random_bits(scatter(counters), key);
  return hn::ConvertTo(reals, hn::Sub(hn::ShiftRight<16>(bits),
                                      hn::And(hn::ShiftRight<1>(bits), hn::Set(wholes, 0x7FFF))));
}

HWY_INLINE hn::Vec<Reals> add_product(hn::Vec<Reals> sum, float weight, hn::Vec<Reals> term) {
  return hn::Add(sum, hn::Mul(hn::Set(reals, weight), term));
}

}  // namespace ratesynth::methods::factors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
