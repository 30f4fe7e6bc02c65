#include "input/sources/text_window.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "input/sources/stop_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratesynth::input::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

size_t find_stops_here(const char* text, size_t size, char separator, uint32_t* positions) {
  // The widest vectors would slow the clock for all the scalar work that follows.
  const hn::CappedTag<int8_t, 32> tag;
  const auto* bytes = reinterpret_cast<const int8_t*>(text);
  uint32_t* next = positions;
  for (uint32_t block = 0; block < size; block += stop_overrun) {
    uint64_t stops = 0;
    for (size_t at = 0; at < stop_overrun; at += hn::Lanes(tag)) {
      const auto letters = hn::LoadU(tag, bytes + block + at);
      // As signed numbers, the bytes beyond ASCII are below the space too.
      const auto is_stop = hn::Or(
          hn::Lt(letters, hn::Set(tag, ' ')),
          hn::Or(hn::Eq(letters, hn::Set(tag, '"')), hn::Eq(letters, hn::Set(tag, separator))));
      uint64_t bits = 0;
      hn::StoreMaskBits(tag, is_stop, reinterpret_cast<uint8_t*>(&bits));
      stops |= bits << at;
    }
    // Writing eight at a time, needed or not, keeps the branch predictable.
    uint32_t* const end = next + hwy::PopCount(stops);
    while (next < end) {
      for (int step = 0; step < 8; ++step, stops &= stops - 1) {
        *next++ = block + hwy::Num0BitsBelowLS1Bit_Nonzero64(stops | uint64_t{1} << 63);
      }
    }
    next = end;
  }
  return next - positions;
}

}  // namespace ratesynth::input::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::input {

HWY_EXPORT(find_stops_here);

size_t find_stops(const char* text, size_t size, char separator, uint32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(find_stops_here)(text, size, separator, positions);
}

}  // namespace ratesynth::input
#endif
