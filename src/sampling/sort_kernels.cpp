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

}  // namespace ratesynth::sampling::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::sampling {

HWY_EXPORT(sort_row);

void sort_row(std::span<int32_t> row) { HWY_DYNAMIC_DISPATCH(sort_row)(row); }

}  // namespace ratesynth::sampling
#endif
