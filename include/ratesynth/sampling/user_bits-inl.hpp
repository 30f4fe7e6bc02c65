// Included once for each instruction set.
#if defined(RATESYNTH_USER_BITS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RATESYNTH_USER_BITS_INL
#undef RATESYNTH_USER_BITS_INL
#else
#define RATESYNTH_USER_BITS_INL
#endif

#include <hwy/highway.h>

#include "ratesynth/sampling/user_keys.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::sampling::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<uint32_t, 16> words;
constexpr hn::RebindToSigned<decltype(words)> indices;
constexpr hn::Rebind<float, decltype(words)> reals;
constexpr int lanes = hn::MaxLanes(words);
using Words = hn::Vec<decltype(words)>;

struct WideProducts {
  Words high;
  Words low;
};

/// The 64-bit products of `v` and `factor`, lane by lane.
HWY_INLINE WideProducts multiply_wide(Words v, Words factor) {
#if HWY_TARGET == HWY_SCALAR
  const uint64_t product = uint64_t{hn::GetLane(v)} * hn::GetLane(factor);
  return {hn::Set(words, product >> 32), hn::Set(words, static_cast<uint32_t>(product))};
#else
  const Words even = hn::BitCast(words, hn::MulEven(v, factor));
  const Words odd = hn::BitCast(words, hn::MulEven(hn::Shuffle2301(v), hn::Shuffle2301(factor)));
  return {hn::OddEven(odd, hn::Shuffle2301(even)), hn::OddEven(hn::Shuffle2301(odd), even)};
#endif
}

/// The 32-bit words at these places of `table`.
template <class T>
HWY_INLINE Words gather(const T* table, Words places) {
  return hn::BitCast(words, hn::GatherIndex(hn::Rebind<T, decltype(words)>(), table,
                                            hn::BitCast(indices, places)));
}

/// Of numbers below 2^31.
HWY_INLINE hn::Vec<decltype(reals)> to_reals(Words v) {
  return hn::ConvertTo(reals, hn::BitCast(indices, v));
}

template <int Place>
HWY_INLINE Words byte_of(Words v) {
  return hn::And(hn::ShiftRight<8 * Place>(v), hn::Set(words, 0xff));
}

/// The two rounds of multiplying in MurmurHash3's finaliser, with a salt between them. `spread` has
/// had its high bits folded into its low ones, and the high bits of the result are the best.
HWY_INLINE Words mix(Words spread, Words salt) {
  const Words x = hn::Mul(spread, hn::Set(words, 0x85ebca6bU));
  return hn::Mul(hn::Xor(hn::Xor(x, salt), hn::ShiftRight<13>(x)), hn::Set(words, 0xc2b2ae35U));
}

/// One user's random words. Word n is a hash of n and 95 bits of the user's Philox key, so the
/// stream is the same at any vector width.
class UserBits {
 public:
  HWY_INLINE explicit UserBits(const RandomKey& key)
      : counter_(hn::Add(hn::Set(words, key[1]),
                         hn::Mul(hn::Iota(words, 0), hn::Set(words, key[2] | 1)))),
        step_(hn::Set(words, (key[2] | 1) * lanes)),
        salt_(hn::Set(words, key[3])) {}

  /// The streams of the users from `first` on, one in each lane.
  HWY_INLINE UserBits(const UserKeys& keys, int64_t first)
      : counter_(hn::LoadU(words, keys.words(1) + first)),
        step_(hn::Or(hn::LoadU(words, keys.words(2) + first), hn::Set(words, 1))),
        salt_(hn::LoadU(words, keys.words(3) + first)) {}

  /// Goes on from an earlier `counter()`. Each step is odd.
  HWY_INLINE UserBits(Words counter, Words step, Words salt)
      : counter_(counter), step_(step), salt_(salt) {}

  HWY_INLINE Words counter() const { return counter_; }

  HWY_INLINE Words next() {
    const Words x = mix(hn::Xor(counter_, hn::ShiftRight<16>(counter_)), salt_);
    counter_ = hn::Add(counter_, step_);
    return hn::Xor(x, hn::ShiftRight<16>(x));
  }

 private:
  Words counter_;
  Words step_;
  Words salt_;
};

}  // namespace ratesynth::sampling::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
