#pragma once

#include "ratesynth/model/column_model.hpp"

namespace ratesynth::columns {

/// Every column model, in the order in which they fill a block.
std::span<const model::ColumnMaker> all();

}  // namespace ratesynth::columns
