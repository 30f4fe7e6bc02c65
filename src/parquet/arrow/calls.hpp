#pragma once

#include <parquet/schema.h>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/parquet/plugin.hpp"
#include "ratesynth/parquet/shard_file.hpp"

// What the files of the shared module have in common.

namespace ratesynth::parquet {

namespace pq = ::parquet;

/// Runs `work`, and turns what Arrow and Thrift throw into an `Error`.
template <class Work>
auto calling_arrow(Work work) {
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& cause) {
    throw Error(cause.what());
  }
}

template <class T>
using PhysicalType = pq::PhysicalType<std::is_same_v<T, int32_t>   ? pq::Type::INT32
                                      : std::is_same_v<T, int64_t> ? pq::Type::INT64
                                      : std::is_same_v<T, float>   ? pq::Type::FLOAT
                                      : std::is_same_v<T, double>  ? pq::Type::DOUBLE
                                                                   : pq::Type::BYTE_ARRAY>;

std::shared_ptr<pq::schema::GroupNode> shard_schema(const ShardRows& layout);

std::unique_ptr<ShardFileWriter> create_shard_file(const std::filesystem::path& path,
                                                   const ShardRows& layout, bool compress);
std::unique_ptr<ShardFileReader> open_shard_file(const std::filesystem::path& path,
                                                 const ShardRows& layout);
std::unique_ptr<ColumnTable> open_column_table(const std::filesystem::path& path);

}  // namespace ratesynth::parquet
