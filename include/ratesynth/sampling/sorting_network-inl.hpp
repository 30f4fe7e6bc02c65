// Bitonic sorting networks in vector registers: on rows of tens to hundreds of items they beat any
// sort that branches. Included once for each instruction set.
#if defined(RATESYNTH_SORTING_NETWORK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RATESYNTH_SORTING_NETWORK_INL
#undef RATESYNTH_SORTING_NETWORK_INL
#else
#define RATESYNTH_SORTING_NETWORK_INL
#endif

#include <algorithm>
#include <bit>

#include "ratesynth/sampling/user_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::sampling::HWY_NAMESPACE {

/// The most vectors that are sorted without touching memory.
constexpr int register_vectors = 8;

/// Orders each lane with the one whose number differs in the bits of `Partner`.
template <uint32_t Partner>
HWY_INLINE Words order_lanes(Words v) {
  const Words lane = hn::Iota(words, 0);
  Words other =
      hn::TableLookupLanes(v, hn::IndicesFromVec(words, hn::Xor(lane, hn::Set(words, Partner))));
#if HWY_TARGET == HWY_AVX2
  // Its shuffles and blends cost half as much with constants.
  if constexpr (Partner < 4) other = {_mm256_shuffle_epi32(v.raw, 0xE4 ^ Partner * 0x55)};
  return {_mm256_blend_epi32(hn::Min(v, other).raw, hn::Max(v, other).raw,
                             Partner == 1  ? 0xAA
                             : Partner < 4 ? 0xCC
                                           : 0xF0)};
#else
  return hn::IfThenElse(hn::TestBit(lane, hn::Set(words, std::bit_floor(Partner))),
                        hn::Max(v, other), hn::Min(v, other));
#endif
}

/// Sorts each run of `Size` lanes, given that it is bitonic.
template <int Size>
HWY_INLINE Words finish_lanes(Words v) {
  if constexpr (Size > 1) v = finish_lanes<Size / 2>(order_lanes<Size / 2>(v));
  return v;
}

template <int Size>
HWY_INLINE Words sort_lanes(Words v) {
  if constexpr (Size > 1) {
    v = finish_lanes<Size / 2>(order_lanes<Size - 1>(sort_lanes<Size / 2>(v)));
  }
  return v;
}

HWY_INLINE void order_vectors(Words& low, Words& high) {
  const Words least = hn::Min(low, high);
  high = hn::Max(low, high);
  low = least;
}

/// Sorts each bitonic run of `Size` vectors. Vectors past `Count` stand for padding and cost
/// nothing.
template <int Count, int Size>
HWY_INLINE void finish_vectors(Words* v) {
#pragma GCC unroll 8
  for (int low = 0; low < Count; ++low) {
    if constexpr (Size == 1) {
      v[low] = finish_lanes<lanes>(v[low]);
    } else if ((low & Size / 2) == 0 && low + Size / 2 < Count) {
      order_vectors(v[low], v[low + Size / 2]);
    }
  }
  if constexpr (Size > 1) finish_vectors<Count, Size / 2>(v);
}

template <int Count, int Size = std::bit_ceil(unsigned{Count})>
HWY_INLINE void sort_vectors(Words* v) {
  if constexpr (Size > 1) sort_vectors<Count, Size / 2>(v);
#pragma GCC unroll 8
  for (int high = 0; high < Count; ++high) {
    if constexpr (Size == 1) {
      v[high] = sort_lanes<lanes>(v[high]);
    } else if ((high & Size / 2) != 0) {
      v[high] = hn::Reverse(words, v[high]);
      order_vectors(v[high ^ (Size - 1)], v[high]);
    }
  }
  if constexpr (Size > 1) finish_vectors<Count, Size / 2>(v);
}

template <int Count, bool IsBitonic = false>
HWY_NOINLINE void sort_in_registers(uint32_t* keys) {
  Words v[Count];
#pragma GCC unroll 8
  for (int i = 0; i < Count; ++i) v[i] = hn::LoadU(words, keys + i * lanes);
  if constexpr (IsBitonic) {
    finish_vectors<Count, Count>(v);
  } else {
    sort_vectors<Count>(v);
  }
#pragma GCC unroll 8
  for (int i = 0; i < Count; ++i) hn::StoreU(v[i], words, keys + i * lanes);
}

HWY_INLINE void sort_few_vectors(uint32_t* keys, int64_t vectors) {
  if (vectors <= 2) return vectors == 1 ? sort_in_registers<1>(keys) : sort_in_registers<2>(keys);
  if (vectors <= 4) return vectors == 3 ? sort_in_registers<3>(keys) : sort_in_registers<4>(keys);
  return vectors <= 6 ? sort_in_registers<6>(keys) : sort_in_registers<register_vectors>(keys);
}

/// The same network through memory, for whole runs of `register_vectors`.
HWY_INLINE void merge_sorted_runs(uint32_t* keys, int64_t vectors) {
  const auto order_stored = [&](int64_t low, int64_t high, bool reverse) HWY_ATTR {
    Words least = hn::LoadU(words, keys + low * lanes);
    Words most = hn::LoadU(words, keys + high * lanes);
    if (reverse) most = hn::Reverse(words, most);
    order_vectors(least, most);
    hn::StoreU(least, words, keys + low * lanes);
    hn::StoreU(most, words, keys + high * lanes);
  };
  for (int64_t half = register_vectors; half < vectors; half *= 2) {
    for (int64_t gap = half; gap >= register_vectors; gap /= 2) {
      for (int64_t first = gap; first < vectors; first += 2 * gap) {
        for (int64_t high = first; high < std::min(first + gap, vectors); ++high) {
          order_stored(high ^ (gap == half ? 2 * half - 1 : gap), high, gap == half);
        }
      }
    }
    for (int64_t run = 0; run < vectors; run += register_vectors) {
      sort_in_registers<register_vectors, true>(keys + run * lanes);
    }
  }
}

/// Overwrites up to `register_vectors` vectors after the keys.
HWY_INLINE void sort_keys(uint32_t* keys, int64_t count) {
  if constexpr (lanes == 1) return std::sort(keys, keys + count);
  if (count <= lanes) {
    const Words row =
        hn::IfThenElse(hn::FirstN(words, count), hn::LoadU(words, keys), hn::Set(words, ~0U));
    return hn::StoreU(sort_lanes<lanes>(row), words, keys);
  }
  for (int i = 0; i < register_vectors; ++i) {
    hn::StoreU(hn::Set(words, ~0U), words, keys + count + i * lanes);
  }
  const int64_t vectors = (count + lanes - 1) / lanes;
  int64_t run = 0;
  for (; run < vectors; run += register_vectors)
    sort_few_vectors(keys + run * lanes, vectors - run);
  merge_sorted_runs(keys, run);
}

}  // namespace ratesynth::sampling::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
