#include <numeric>

#include "ratesynth/parquet/plugin.hpp"
#include "ratesynth/store/shard_writer.hpp"
#include "store/formats/hdf5/format.hpp"
#include "store/formats/parquet/format.hpp"
#include "store/formats/text/format.hpp"

namespace ratesynth::store {
namespace {

void refuse_attributes(const Schema& schema, std::string_view cause, std::string_view cure) {
  const bool of_users = !schema.user_columns.empty();
  const std::vector<ColumnSpec>& columns = of_users ? schema.user_columns : schema.item_columns;
  if (columns.empty()) return;
  throw Error(fmt::format("{} has no place for the {}' attribute {:?}; {}", cause,
                          of_users ? "users" : "items", columns.front().name, cure));
}

}  // namespace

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
  if (kinds.size() < every_kind.size())
    refuse_attributes(schema, option("format", name), "choose another format");
  return schema;
}

const Format& Format::of(Table table) const {
  return is_container() && table == Table::items ? csv_format : *this;
}

void check_streamable(const Schema& schema) {
  refuse_attributes(schema, option("out", standard_output), "write to a folder");
}

const std::vector<ColumnSpec>& columns_in(const Schema& schema, Table table) {
  if (table == Table::users) return schema.user_columns;
  return table == Table::items ? schema.item_columns : schema.columns;
}

std::vector<std::string> names_beside(std::vector<std::string> taken,
                                      std::span<const ColumnSpec> columns, char banned) {
  for (const ColumnSpec& column : columns) {
    std::string name = column.name;
    std::ranges::replace(name, banned, '_');
    while (std::ranges::count(taken, name) > 0 ||
           (name != column.name && std::ranges::count(columns, name, &ColumnSpec::name) > 0)) {
      name += '_';
    }
    taken.push_back(name);
  }
  return {taken.end() - std::ssize(columns), taken.end()};
}

std::vector<std::string> names_beside_keys(const Schema& schema, Table table) {
  return names_beside({"user", "item"}, columns_in(schema, table));
}

UserBlock as_entries(int64_t first, Columns attributes) {
  const auto length = [](const auto& values) { return values.size(); };
  const size_t rows = attributes.empty() ? 0 : std::visit(length, attributes.begin()->second);
  UserBlock block;
  block.first_user = first;
  block.events = {std::vector<int64_t>(rows + 1), Buffer<int32_t>(rows), std::move(attributes)};
  std::iota(block.events.offsets.begin(), block.events.offsets.end(), 0);
  std::iota(block.events.items.begin(), block.events.items.end(), static_cast<uint32_t>(first));
  return block;
}

Columns read_attributes(ShardDecoder& decoder, Range rows) {
  UserBlock block;
  decoder.read(rows, block);
  std::vector<int64_t> one_each(rows.size() + 1);
  std::iota(one_each.begin(), one_each.end(), 0);
  require(block.events.offsets == one_each, "a row of attributes is missing or repeated");
  return std::move(block.events.columns);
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
