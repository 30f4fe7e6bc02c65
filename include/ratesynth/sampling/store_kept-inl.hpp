// Included once for each instruction set.
#if defined(RATESYNTH_STORE_KEPT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RATESYNTH_STORE_KEPT_INL
#undef RATESYNTH_STORE_KEPT_INL
#else
#define RATESYNTH_STORE_KEPT_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <bit>

HWY_BEFORE_NAMESPACE();
namespace ratesynth::sampling::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// For each byte, the places of its set bits.
alignas(64) inline constexpr auto set_bits = [] {
  std::array<std::array<uint8_t, 8>, 256> places{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (unsigned left = byte, next = 0; left != 0; left &= left - 1) {
      places[byte][next++] = static_cast<uint8_t>(std::countr_zero(left));
    }
  }
  return places;
}();

/// Writes the lanes whose bit of `keep` is set side by side, and returns their number. It
/// overwrites a whole vector.
template <class Tag>
HWY_INLINE int64_t store_kept(Tag tag, hn::Vec<Tag> values, uint64_t keep, hn::TFromD<Tag>* out) {
  keep &= (1U << hn::MaxLanes(tag)) - 1;
#if HWY_TARGET == HWY_AVX2
  // Highway 1.0's `Compress` copies its table to the stack at every call.
  const auto places = hn::PromoteTo(hn::RebindToSigned<Tag>(),
                                    hn::Load(hn::Rebind<uint8_t, Tag>(), set_bits[keep].data()));
  hn::StoreU(hn::TableLookupLanes(values, hn::IndicesFromVec(tag, places)), tag, out);
#else
  hn::StoreU(hn::Compress(values, hn::LoadMaskBits(tag, reinterpret_cast<uint8_t*>(&keep))), tag,
             out);
#endif
  return std::popcount(keep);
}

/// Likewise for the lanes' numbers, added to `first`.
template <class Tag>
HWY_INLINE int64_t store_set_bits(Tag tag, hn::Vec<Tag> first, uint64_t keep,
                                  hn::TFromD<Tag>* out) {
#if HWY_TARGET == HWY_AVX2
  hn::StoreU(hn::Add(first, hn::PromoteTo(tag, hn::Load(hn::Rebind<uint8_t, Tag>(),
                                                        set_bits[keep & 255].data()))),
             tag, out);
  return std::popcount(keep & 255);
#else
  return store_kept(tag, hn::Add(first, hn::Iota(tag, 0)), keep, out);
#endif
}

template <class Tag>
HWY_INLINE uint64_t bits_of(Tag tag, hn::Mask<Tag> mask) {
  // A wider number would go through memory.
  hwy::UnsignedFromSize<(hn::MaxLanes(Tag()) + 7) / 8> bits = 0;
  hn::StoreMaskBits(tag, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

template <class Tag>
HWY_INLINE int64_t store_kept(Tag tag, hn::Vec<Tag> values, hn::Mask<Tag> keep,
                              hn::TFromD<Tag>* out) {
  if constexpr (HWY_TARGET == HWY_AVX2) return store_kept(tag, values, bits_of(tag, keep), out);
  hn::StoreU(hn::Compress(values, keep), tag, out);
  return static_cast<int64_t>(hn::CountTrue(tag, keep));
}

}  // namespace ratesynth::sampling::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
