#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include <algorithm>

#include "parquet/arrow/calls.hpp"

namespace ratesynth::parquet {
namespace {

class ArrowShardReader final : public ShardFileReader {
 public:
  ArrowShardReader(const std::filesystem::path& path, const ShardRows& layout) {
    // Otherwise a whole column chunk is read at once, and a row group may be of any size.
    pq::ReaderProperties properties;
    properties.enable_buffered_stream();
    file_ = pq::ParquetFileReader::OpenFile(path.string(), /*memory_map=*/false, properties);
    pq::SchemaDescriptor expected;
    expected.Init(shard_schema(layout));
    require(file_->metadata()->schema()->Equals(expected), "it has the wrong columns");
  }

  void read(int64_t first_user, ShardRows& rows) override {
    calling_arrow([&] {
      if (last_user_ < first_user) rows_left_ = 0;
      while (rows_left_ <= 0 && next_group_ < file_->metadata()->num_row_groups()) {
        start_group(first_user);
      }
      const int64_t count = std::clamp<int64_t>(rows_left_, 0, rows_in_a_batch);
      rows_left_ -= count;
      rows.clear();
      for (size_t place = 0; place < columns_.size(); ++place) {
        std::visit([&](auto& values) { read_values(*columns_[place], count, values); },
                   rows.columns[place].values);
      }
    });
  }

 private:
  void start_group(int64_t first_user) {
    const auto group = file_->RowGroup(next_group_++);
    const auto users = std::dynamic_pointer_cast<pq::Int64Statistics>(
        group->metadata()->ColumnChunk(0)->statistics());
    require(users != nullptr && users->HasMinMax(), "a row group does not say which users it has");
    last_user_ = users->max();
    if (last_user_ < first_user) return;
    rows_left_ = group->metadata()->num_rows();
    columns_.clear();
    for (int column = 0; column < file_->metadata()->num_columns(); ++column) {
      columns_.push_back(group->Column(column));
    }
  }

  /// Reads from 1 to `most` values: Arrow stops at the end of a page.
  template <class T>
  static int64_t read_some(pq::ColumnReader& column, int64_t most, T* values) {
    int64_t count = 0;
    dynamic_cast<pq::TypedColumnReader<PhysicalType<T>>&>(column).ReadBatch(most, nullptr, nullptr,
                                                                            values, &count);
    require(count > 0, "a column ends early");
    return count;
  }

  template <class Number>
  static void read_values(pq::ColumnReader& column, int64_t count, Buffer<Number>& values) {
    values.resize(count);
    for (int64_t done = 0; done < count;) done += read_some(column, count - done, &values[done]);
  }

  static void read_values(pq::ColumnReader& column, int64_t count, Vocabulary& texts) {
    std::vector<pq::ByteArray> views(count);
    while (texts.size() < count) {
      const int64_t found = read_some(column, count - texts.size(), views.data());
      for (int64_t row = 0; row < found; ++row) texts.push_back(std::string_view(views[row]));
    }
  }

  std::unique_ptr<pq::ParquetFileReader> file_;
  int next_group_ = 0;
  // Of the row group in hand.
  std::vector<std::shared_ptr<pq::ColumnReader>> columns_;
  int64_t rows_left_ = 0;
  int64_t last_user_ = 0;
};

}  // namespace

std::unique_ptr<ShardFileReader> open_shard_file(const std::filesystem::path& path,
                                                 const ShardRows& layout) {
  return calling_arrow([&] { return std::make_unique<ArrowShardReader>(path, layout); });
}

}  // namespace ratesynth::parquet
