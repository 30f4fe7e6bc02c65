#pragma once

#include <cstdint>
#include <span>

namespace ratesynth::sampling {

constexpr int32_t sort_slack = 128;

/// Sorts items with a sorting network, and may overwrite `sort_slack` elements after them.
void sort_row(std::span<int32_t> row);

}  // namespace ratesynth::sampling
