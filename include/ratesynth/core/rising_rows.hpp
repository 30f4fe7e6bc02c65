#pragma once

#include <cstdint>
#include <span>

namespace ratesynth {

/// Whether the items of every row rise strictly and lie below `item_count`. The offsets must be
/// sound: from 0, in order, and up to the number of items.
bool rows_rise(std::span<const int64_t> offsets, std::span<const int32_t> items,
               int32_t item_count);

}  // namespace ratesynth
