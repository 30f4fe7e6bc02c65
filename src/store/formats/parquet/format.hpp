#pragma once

#include "ratesynth/parquet/shard_file.hpp"
#include "store/formats/codec.hpp"

namespace ratesynth::store {

constexpr int64_t milliseconds_in_a_second = 1000;

/// The user and the item, as far as the table has them, and then its columns.
inline parquet::ShardRows parquet_layout(const ShardFile& file) {
  parquet::ShardRows rows{{{"user", Buffer<int64_t>()}, {"item", Buffer<int32_t>()}}};
  if (file.plan.item_ids) rows.columns.back().values = Vocabulary();
  if (file.has_attributes()) rows.columns = {rows.columns[file.table == Table::items ? 1 : 0]};
  const std::vector<std::string> names = names_beside_keys(file.plan.schema, file.table);
  for (size_t place = 0; const ColumnSpec& column : file.columns()) {
    if (file.is_by_time() && column == time_column)
      rows.sorted_by = static_cast<int>(rows.columns.size());
    rows.columns.push_back({names[place++],
                            {},
                            column.kind == Kind::time,
                            column.has_labels() ? &column.labels : nullptr});
    std::visit([&](const auto& none) { rows.columns.back().values = none; },
               Columns().column(column));
  }
  return rows;
}

std::unique_ptr<ShardEncoder> make_parquet_encoder(const ShardFile& file);
std::unique_ptr<ShardDecoder> make_parquet_decoder(const ShardFile& file);

inline constexpr Format parquet_format{.name = "parquet",
                                       .ending = "parquet",
                                       .storage = Storage::parquet,
                                       .item_ids = ItemIds::on_request,
                                       .reader = "import pandas; rows = pandas.read_parquet(files)",
                                       .make_encoder = make_parquet_encoder,
                                       .make_decoder = make_parquet_decoder};

}  // namespace ratesynth::store
