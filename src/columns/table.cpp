#include "ratesynth/columns/table.hpp"

#include "columns/order/order.hpp"

namespace ratesynth::columns {

std::span<const model::ColumnMaker> all() {
  static constexpr std::array<model::ColumnMaker, 1> table{model::blank_column<Order>};
  return table;
}

}  // namespace ratesynth::columns
