#include "ratesynth/core/rising_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/rising_rows_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratesynth::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// One loop counts the rises among all items, where a loop for each row would mostly start and end.
// Those from one row to the next are then taken off.
bool rows_rise(std::span<const int64_t> offsets, std::span<const int32_t> items,
               int32_t item_count) {
  const hn::ScalableTag<int32_t> tag;
  auto lane_rises = hn::Zero(tag);
  size_t place = 1;
  for (; place + Lanes(tag) <= items.size(); place += Lanes(tag)) {
    const auto rises = hn::Lt(hn::LoadU(tag, &items[place - 1]), hn::LoadU(tag, &items[place]));
    lane_rises = hn::Sub(lane_rises, hn::VecFromMask(tag, rises));
  }
  int64_t rises = hn::GetLane(hn::SumOfLanes(tag, lane_rises));
  for (; place < items.size(); ++place) rises += items[place - 1] < items[place];

  int64_t rows = 0;
  int32_t last = item_count;
  bool is_within = true;
  for (size_t row = 1; row < offsets.size(); ++row) {
    if (offsets[row - 1] == offsets[row]) continue;
    const int32_t first = items[offsets[row - 1]];
    rises -= last < first;
    last = items[offsets[row] - 1];
    is_within &= (first >= 0) & (last < item_count);
    ++rows;
  }
  return is_within && rises == std::ssize(items) - rows;
}

}  // namespace ratesynth::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth {

HWY_EXPORT(rows_rise);

bool rows_rise(std::span<const int64_t> offsets, std::span<const int32_t> items,
               int32_t item_count) {
  return HWY_DYNAMIC_DISPATCH(rows_rise)(offsets, items, item_count);
}

}  // namespace ratesynth
#endif
