#include "ratesynth/parquet/plugin.hpp"
#include "store/formats/hdf5/format.hpp"
#include "store/formats/parquet/format.hpp"
#include "store/formats/text/format.hpp"

namespace ratesynth::store {

std::span<const Format* const> formats() {
  static constexpr std::array table{&hdf5_format,      &csv_format,       &recbole_format,
                                    &adjacency_format, &sequences_format, &parquet_format};
  return table;
}

Schema Format::carried(Schema schema) const {
  require(schema.order || !has_histories,
          fmt::format("{} needs a model with order; fit with {} or {}", option("format", name),
                      option("keep_times"), option("keep_order")));
  std::erase_if(schema.columns, [&](const ColumnSpec& column) {
    if (std::ranges::count(kinds, column.kind) > 0) return false;
    require(column == rating_column || column == time_column,
            fmt::format("{} has no place for the column {:?}; choose another format",
                        option("format", name), column.name));
    return true;
  });
  return schema;
}

bool Format::is_built() const { return !is_parquet() || parquet::is_built(); }

void Format::load() const {
  if (is_parquet()) parquet::plugin();
}

std::vector<ColumnSpec> ratings_and_times_first(const Schema& schema) {
  std::vector<ColumnSpec> columns{rating_column, time_column};
  for (const ColumnSpec& column : schema.columns) {
    if (std::ranges::count(columns, column) == 0) columns.push_back(column);
  }
  return columns;
}

}  // namespace ratesynth::store
