#pragma once

#include <cstdint>
#include <span>

namespace ratesynth::sampling {

constexpr int32_t sort_slack = 128;

/// Sorts items with a sorting network, and may overwrite `sort_slack` elements after them.
void sort_row(std::span<int32_t> row);

/// Sorts `others`, and writes them with the `sorted` items as one row. It may overwrite
/// `sort_slack` elements after each, and 15 after the row.
void sort_and_merge(std::span<int32_t> sorted, std::span<int32_t> others, int32_t* row);

}  // namespace ratesynth::sampling
