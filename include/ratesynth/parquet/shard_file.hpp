#pragma once

#include <variant>

#include "ratesynth/core/buffer.hpp"
#include "ratesynth/core/vocabulary.hpp"

namespace ratesynth::parquet {

/// Consecutive values of a column. It has no nulls.
struct ShardColumn {
  std::string name;
  std::variant<Buffer<int32_t>, Buffer<int64_t>, Buffer<float>, Vocabulary, Buffer<double>> values;
  /// Milliseconds since 1970. Parquet has no timestamps in seconds.
  bool is_time = false;
};

/// The first column has the users' numbers.
struct ShardRows {
  std::vector<ShardColumn> columns;

  Buffer<int64_t>& users() { return std::get<Buffer<int64_t>>(columns[0].values); }
  /// Keeps the memory.
  void clear() {
    for (ShardColumn& column : columns) std::visit([](auto& all) { all.clear(); }, column.values);
  }
};

constexpr int64_t rows_in_a_batch = 4096;

/// Holds one encoded row group in memory. Rows must come sorted by user.
class ShardFileWriter {
 public:
  virtual ~ShardFileWriter() = default;
  virtual void write(const ShardRows& rows) = 0;
  /// The next rows, if any come, start a new row group.
  virtual void end_row_group() = 0;
  /// Returns the file's bytes.
  virtual int64_t close() = 0;
};

class ShardFileReader {
 public:
  virtual ~ShardFileReader() = default;
  /// Replaces `rows` with the next few thousand, or with none at the end of the file. Row groups
  /// that end before `first_user` are passed over.
  virtual void read(int64_t first_user, ShardRows& rows) = 0;
};

}  // namespace ratesynth::parquet
