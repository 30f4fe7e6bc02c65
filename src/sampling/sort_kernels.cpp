#include "ratesynth/sampling/sort_row.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sampling/sort_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ratesynth/sampling/sorting_network-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::sampling::HWY_NAMESPACE {

static_assert(register_vectors * lanes <= sort_slack);

void sort_row(std::span<int32_t> row) {
  sort_keys(reinterpret_cast<uint32_t*>(row.data()), std::ssize(row));
}

void sort_and_merge(std::span<int32_t> sorted, std::span<int32_t> others, int32_t* row) {
  auto* left = reinterpret_cast<uint32_t*>(sorted.data());
  auto* right = reinterpret_cast<uint32_t*>(others.data());
  // Padding above every item spares checking for the ends.
  for (int vector = 0; vector < 3; ++vector)
    hn::StoreU(hn::Set(words, ~0U), words, left + sorted.size() + vector * lanes);
  sort_keys(right, std::ssize(others));
  for (int vector = 0; vector < 3; ++vector)
    hn::StoreU(hn::Set(words, ~0U), words, right + others.size() + vector * lanes);
  Words high = hn::LoadU(words, right);
  right += lanes;
  const uint32_t* next = std::exchange(left, left + lanes);
  for (size_t done = 0; done < sorted.size() + others.size(); done += lanes) {
    Words low = hn::Reverse(words, hn::LoadU(words, next));
    order_vectors(low, high);
    hn::StoreU(finish_lanes<lanes>(low), words, reinterpret_cast<uint32_t*>(row) + done);
    high = finish_lanes<lanes>(high);
    const int64_t takes_left = -int64_t{*left <= *right};
    next = takes_left != 0 ? left : right;
    left += lanes & takes_left;
    right += lanes & ~takes_left;
  }
}

}  // namespace ratesynth::sampling::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::sampling {

HWY_EXPORT(sort_row);
HWY_EXPORT(sort_and_merge);

void sort_row(std::span<int32_t> row) { HWY_DYNAMIC_DISPATCH(sort_row)(row); }

void sort_and_merge(std::span<int32_t> sorted, std::span<int32_t> others, int32_t* row) {
  HWY_DYNAMIC_DISPATCH(sort_and_merge)(sorted, others, row);
}

}  // namespace ratesynth::sampling
#endif
