#pragma once

#include "ratesynth/parquet/shard_file.hpp"
#include "store/formats/codec.hpp"

namespace ratesynth::store {

constexpr int64_t milliseconds_in_a_second = 1000;

/// The user, the item, and then the schema's columns.
inline parquet::ShardRows parquet_layout(const DatasetPlan& plan) {
  parquet::ShardRows rows{{{"user", Buffer<int64_t>()}, {"item", Buffer<int32_t>()}}};
  if (plan.item_ids) rows.columns.back().values = Vocabulary();
  for (const auto& [name, kind, labels] : plan.schema.columns) {
    rows.columns.push_back({name, Buffer<int64_t>(), kind == Kind::time});
    if (kind == Kind::real) rows.columns.back().values = Buffer<float>();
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
