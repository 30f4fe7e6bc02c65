#include "generate/catalogue.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "generate/variant_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ratesynth/sampling/user_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::generate::HWY_NAMESPACE {

using namespace sampling::HWY_NAMESPACE;

constexpr double stray_share = 0.2;

/// Steps of 1 to scale / 2 round the ring, either way, as numbers in [1, scale).
HWY_INLINE Words stray_steps(Words choice_bits, Words distance_bits, uint32_t scale) {
  const Words one = hn::Set(words, 1);
  const Words farthest = hn::Set(words, scale / 2);
  const auto octaves = static_cast<uint32_t>(std::bit_width(scale / 2));
  const Words octave = hn::ShiftRight<12>(hn::Mul(
      hn::And(hn::ShiftRight<1>(choice_bits), hn::Set(words, 0xfff)), hn::Set(words, octaves)));
  // A leading one and `octave` random bits, folded back where that passes half the ring.
  Words distance =
      hn::Shr(hn::Or(distance_bits, hn::Set(words, 1U << 31)), hn::Sub(hn::Set(words, 31), octave));
  distance = hn::IfThenElse(hn::Gt(distance, farthest), hn::Sub(distance, farthest), distance);
  return hn::IfThenElse(hn::TestBit(choice_bits, one), distance,
                        hn::Sub(hn::Set(words, scale), distance));
}

void choose_variants(const sampling::UserKeys& keys, int32_t scale, Interactions& rows) {
  const Words ring = hn::Set(words, scale);
  const Words stray_below = hn::Set(words, static_cast<uint32_t>(stray_share * 0x1p32));
  for (int64_t user = 0; user < rows.users(); ++user) {
    RandomKey key = keys[user];
    const Words home = hn::Set(words, static_cast<uint32_t>(RandomStream(key).below(scale)));
    UserBits choices(key);
    key[3] = key[0];
    UserBits distances(key);

    auto* items = reinterpret_cast<uint32_t*>(&rows.items[rows.offsets[user]]);
    for (int32_t done = 0, degree = rows.degree(user); done < degree; done += lanes) {
      const Words choice = choices.next();
      const Words steps = stray_steps(choice, distances.next(), scale);
      Words variant = hn::Add(home, hn::IfThenElseZero(hn::Lt(choice, stray_below), steps));
      variant = hn::Min(variant, hn::Sub(variant, ring));
      const Words real = hn::LoadU(words, items + done);
      hn::StoreU(hn::IfThenElse(hn::FirstN(words, std::min(lanes, degree - done)),
                                hn::Add(hn::Mul(real, ring), variant), real),
                 words, items + done);
    }
  }
}

}  // namespace ratesynth::generate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::generate {

HWY_EXPORT(choose_variants);

void choose_variants(const sampling::UserKeys& keys, int32_t scale, Interactions& rows) {
  HWY_DYNAMIC_DISPATCH(choose_variants)(keys, scale, rows);
}

}  // namespace ratesynth::generate
#endif
