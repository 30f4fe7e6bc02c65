#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <unordered_map>

#include "parquet/arrow/calls.hpp"
#include "ratesynth/core/schema.hpp"

namespace ratesynth::parquet {
namespace {

class ArrowShardReader final : public ShardFileReader {
 public:
  ArrowShardReader(const std::filesystem::path& path, const ShardRows& layout)
      : has_users_(layout.has_users()) {
    // Otherwise a whole column chunk is read at once, and a row group may be of any size.
    pq::ReaderProperties properties;
    properties.enable_buffered_stream();
    file_ = pq::ParquetFileReader::OpenFile(path.string(), /*memory_map=*/false, properties);
    pq::SchemaDescriptor expected;
    expected.Init(shard_schema(layout));
    require(file_->metadata()->schema()->Equals(expected), "it has the wrong columns");
    for (const ShardColumn& column : layout.columns) {
      Codes& codes = codes_.emplace_back();
      if (column.labels == nullptr) continue;
      for (const std::string& label : *column.labels) codes.emplace(label, codes.size());
    }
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
        pq::ColumnReader& reader = *columns_[place];
        ShardColumn& column = rows.columns[place];
        if (column.labels != nullptr) {
          read_labels(reader, count, codes_[place], std::get<Buffer<int32_t>>(column.values));
        } else {
          std::visit([&](auto& values) { read_values(reader, count, values); }, column.values);
        }
      }
    });
  }

 private:
  using Codes = std::unordered_map<std::string_view, int32_t>;

  void start_group(int64_t first_user) {
    const auto group = file_->RowGroup(next_group_++);
    if (has_users_) {
      const auto users = std::dynamic_pointer_cast<pq::Int64Statistics>(
          group->metadata()->ColumnChunk(0)->statistics());
      require(users != nullptr && users->HasMinMax(),
              "a row group does not say which users it has");
      last_user_ = users->max();
    }
    if (last_user_ < first_user) return;
    rows_left_ = group->metadata()->num_rows();
    columns_.clear();
    for (int column = 0; column < file_->metadata()->num_columns(); ++column) {
      columns_.push_back(group->Column(column));
    }
  }

  /// Reads from 1 to `most` rows: Arrow stops at the end of a page. Nulls take no place in
  /// `values`.
  template <class T>
  static int64_t read_some(pq::ColumnReader& column, int64_t most, T* values,
                           int16_t* is_present = nullptr) {
    int64_t found = 0;
    const int64_t rows = dynamic_cast<pq::TypedColumnReader<PhysicalType<T>>&>(column).ReadBatch(
        most, is_present, nullptr, values, &found);
    require(rows > 0, "a column ends early");
    return rows;
  }

  /// Passes each row's value to `take`, or null.
  template <class T>
  static void read_each(pq::ColumnReader& column, int64_t count, const auto& take) {
    std::vector<T> values(count);
    std::vector<int16_t> is_present(count, 1);
    while (count > 0) {
      const int64_t rows = read_some(column, count, values.data(), is_present.data());
      const T* next = values.data();
      for (int64_t row = 0; row < rows; ++row) take(is_present[row] != 0 ? next++ : nullptr);
      count -= rows;
    }
  }

  template <class Number>
  static void read_values(pq::ColumnReader& column, int64_t count, Buffer<Number>& values) {
    values.resize(count);
    for (int64_t done = 0; done < count;) done += read_some(column, count - done, &values[done]);
  }

  static void read_values(pq::ColumnReader& column, int64_t count, Buffer<double>& numbers) {
    read_each<double>(column, count, [&](const double* number) {
      numbers.push_back(number != nullptr ? *number : missing_number);
    });
  }

  static void read_values(pq::ColumnReader& column, int64_t count, Vocabulary& texts) {
    read_each<pq::ByteArray>(column, count,
                             [&](const auto* text) { texts.push_back(std::string_view(*text)); });
  }

  static void read_labels(pq::ColumnReader& column, int64_t count, const Codes& known,
                          Buffer<int32_t>& codes) {
    read_each<pq::ByteArray>(column, count, [&](const auto* text) {
      if (text == nullptr) return codes.push_back(missing_category);
      const auto found = known.find(std::string_view(*text));
      require(found != known.end(), "it has a category that its column lacks");
      codes.push_back(found->second);
    });
  }

  bool has_users_;
  std::vector<Codes> codes_;
  std::unique_ptr<pq::ParquetFileReader> file_;
  int next_group_ = 0;
  // Of the row group in hand.
  std::vector<std::shared_ptr<pq::ColumnReader>> columns_;
  int64_t rows_left_ = 0;
  int64_t last_user_ = std::numeric_limits<int64_t>::max();
};

}  // namespace

std::unique_ptr<ShardFileReader> open_shard_file(const std::filesystem::path& path,
                                                 const ShardRows& layout) {
  return calling_arrow([&] { return std::make_unique<ArrowShardReader>(path, layout); });
}

}  // namespace ratesynth::parquet
