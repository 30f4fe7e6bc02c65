#pragma once

#include "ratesynth/core/buffer.hpp"
#include "ratesynth/core/vocabulary.hpp"

namespace ratesynth::parquet {

/// The columns are `user`, `item`, and perhaps `rating` and `timestamp`. None has nulls.
struct ShardLayout {
  bool has_item_ids = false;
  bool has_ratings = false;
  bool has_times = false;
  bool compress = false;
};

/// Consecutive rows, by column. A column that the layout lacks is empty.
struct ShardRows {
  Buffer<int64_t> users;
  Buffer<int32_t> items;
  /// In place of `items`.
  Vocabulary item_ids;
  Buffer<float> ratings;
  /// Since 1970. Parquet has no timestamps in seconds.
  Buffer<int64_t> milliseconds;

  int64_t size() const { return std::ssize(users); }
  /// Keeps the memory.
  void clear() {
    users.clear();
    items.clear();
    item_ids.bytes.clear();
    item_ids.offsets.resize(1);
    ratings.clear();
    milliseconds.clear();
  }
};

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
