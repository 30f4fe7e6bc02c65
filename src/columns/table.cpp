#include "ratesynth/columns/table.hpp"

#include "columns/attributes/attributes.hpp"
#include "columns/events/event_columns.hpp"
#include "columns/order/order.hpp"

namespace ratesynth::columns {

std::span<const model::ColumnMaker> all() {
  static constexpr std::array<model::ColumnMaker, 4> table{
      model::blank_column<Order>, model::blank_column<EventColumns>,
      model::blank_column<UserAttributes>, model::blank_column<ItemAttributes>};
  return table;
}

}  // namespace ratesynth::columns
