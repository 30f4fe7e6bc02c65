#pragma once

#include "ratesynth/parquet/shard_file.hpp"
#include "store/formats/codec.hpp"

namespace ratesynth::store {

constexpr int64_t milliseconds_in_a_second = 1000;

inline parquet::ShardLayout parquet_layout(const DatasetPlan& plan) {
  return {.has_item_ids = plan.item_ids,
          .has_ratings = plan.has_ratings,
          .has_times = plan.timeline.times,
          .compress = plan.compress};
}

std::unique_ptr<ShardEncoder> make_parquet_encoder(const ShardFiles& shard);
std::unique_ptr<ShardDecoder> make_parquet_decoder(const ShardFiles& shard);

inline constexpr Format parquet_format{.name = "parquet",
                                       .ending = "parquet",
                                       .holds_item_ids = true,
                                       .is_parquet = true,
                                       .reader = "import pandas; rows = pandas.read_parquet(files)",
                                       .make_encoder = make_parquet_encoder,
                                       .make_decoder = make_parquet_decoder};

}  // namespace ratesynth::store
