#pragma once

#include <optional>
#include <variant>

#include "ratesynth/core/buffer.hpp"
#include "ratesynth/core/vocabulary.hpp"

namespace ratesynth::parquet {

/// Consecutive values of a column. Only a double's NaN and a missing category are null.
struct ShardColumn {
  std::string name;
  std::variant<Buffer<int32_t>, Buffer<int64_t>, Buffer<float>, Vocabulary, Buffer<double>> values;
  /// Milliseconds since 1970. Parquet has no timestamps in seconds.
  bool is_time = false;
  /// If the int32 values are positions in these, which the file has in their place.
  const std::vector<std::string>* labels = nullptr;
  /// Likewise for a writer, of ids that are never missing.
  std::optional<Vocabulary> ids = {};

  bool may_be_null() const {
    return labels != nullptr || std::holds_alternative<Buffer<double>>(values);
  }
};

/// The first column has the users' numbers, or else the items of a table without users.
struct ShardRows {
  std::vector<ShardColumn> columns;
  int sorted_by = 0;

  bool has_users() const { return std::holds_alternative<Buffer<int64_t>>(columns[0].values); }
  /// Keeps the memory.
  void clear() {
    for (ShardColumn& column : columns) std::visit([](auto& all) { all.clear(); }, column.values);
  }
};

constexpr int64_t rows_in_a_batch = 4096;
/// Each row group repeats a whole dictionary.
constexpr int64_t most_dictionary_entries = 1 << 16;

/// Holds one encoded row group in memory.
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
