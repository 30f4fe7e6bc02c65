#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <cmath>

#include "parquet/arrow/calls.hpp"

namespace ratesynth::parquet {
namespace {

std::shared_ptr<pq::WriterProperties> writer_properties(const ShardRows& layout, bool compress) {
  pq::WriterProperties::Builder properties;
  // Rows are sorted by user or by time, so a reader skips by no other column.
  const std::string& user = layout.columns[0].name;
  properties.disable_statistics()->enable_statistics(user)->disable_dictionary(user);
  if (layout.has_users())
    properties.set_sorting_columns(
        {{.column_idx = layout.sorted_by, .descending = false, .nulls_first = false}});
  for (const auto& [name, values, is_time, labels, ids] : layout.columns) {
    if (is_time) properties.enable_statistics(name);
    // Looking numbers up in a dictionary would halve the speed.
    const bool takes_deltas =
        compress &&
        (is_time || (name == "item" && !ids && std::holds_alternative<Buffer<int32_t>>(values)));
    if (takes_deltas) properties.encoding(name, pq::Encoding::DELTA_BINARY_PACKED);
    if (labels != nullptr ? std::ssize(*labels) > most_dictionary_entries
                          : is_time || takes_deltas ||
                                !(compress || ids || std::holds_alternative<Vocabulary>(values))) {
      properties.disable_dictionary(name);
    }
  }
  // Snappy shrinks a user's run several times as fast as Arrow's delta encoder does.
  if (!compress && layout.sorted_by == 0) properties.compression(user, pq::Compression::SNAPPY);
  if (compress) properties.compression(pq::Compression::ZSTD);
  return properties.build();
}

std::shared_ptr<arrow::io::OutputStream> open_sink(const std::filesystem::path& path) {
  if (path.empty()) return std::make_shared<arrow::io::MockOutputStream>();
  PARQUET_ASSIGN_OR_THROW(auto file, arrow::io::FileOutputStream::Open(path.string()));
  return file;
}

/// Null if its values are no positions.
std::shared_ptr<arrow::Array> dictionary_of(const ShardColumn& column) {
  arrow::StringBuilder texts;
  if (column.labels != nullptr) {
    PARQUET_THROW_NOT_OK(texts.AppendValues(*column.labels));
  } else if (column.ids) {
    for (int64_t id = 0; id < column.ids->size(); ++id)
      PARQUET_THROW_NOT_OK(texts.Append((*column.ids)[id]));
  } else {
    return nullptr;
  }
  return texts.Finish().ValueOrDie();
}

class ArrowShardWriter final : public ShardFileWriter {
 public:
  ArrowShardWriter(const std::filesystem::path& path, const ShardRows& layout, bool compress)
      : sink_(open_sink(path)),
        file_(pq::ParquetFileWriter::Open(sink_, shard_schema(layout),
                                          writer_properties(layout, compress))) {
    for (const ShardColumn& column : layout.columns) dictionaries_.push_back(dictionary_of(column));
  }

  void write(const ShardRows& rows) override {
    calling_arrow([&] {
      if (group_ == nullptr) group_ = file_->AppendBufferedRowGroup();
      for (int place = 0; const ShardColumn& column : rows.columns) {
        pq::ColumnWriter& writer = *group_->column(place++);
        if (dictionaries_[place - 1]) {
          write_positions(writer, column, dictionaries_[place - 1]);
        } else {
          std::visit([&](const auto& values) { write_values(writer, values); }, column.values);
        }
      }
    });
  }

  // Arrow writes a row group out when the next one starts or the file closes.
  void end_row_group() override { group_ = nullptr; }

  int64_t close() override {
    return calling_arrow([&] {
      file_->Close();
      PARQUET_ASSIGN_OR_THROW(const int64_t bytes, sink_->Tell());
      PARQUET_THROW_NOT_OK(sink_->Close());
      return bytes;
    });
  }

 private:
  template <class T>
  static auto& typed(pq::ColumnWriter& column) {
    return dynamic_cast<pq::TypedColumnWriter<PhysicalType<T>>&>(column);
  }

  template <class T>
  static void write_values(pq::ColumnWriter& column, const Buffer<T>& values) {
    typed<T>(column).WriteBatch(std::ssize(values), nullptr, nullptr, values.data());
  }

  void write_values(pq::ColumnWriter& column, const Buffer<double>& numbers) {
    is_present_.resize(numbers.size());
    numbers_.clear();
    for (size_t row = 0; row < numbers.size(); ++row) {
      is_present_[row] = std::isnan(numbers[row]) ? 0 : 1;
      if (is_present_[row] != 0) numbers_.push_back(numbers[row]);
    }
    typed<double>(column).WriteBatch(std::ssize(numbers), is_present_.data(), nullptr,
                                     numbers_.data());
  }

  /// It spares looking up each row's value.
  void write_positions(pq::ColumnWriter& writer, const ShardColumn& column,
                       const std::shared_ptr<arrow::Array>& dictionary) {
    const auto& codes = std::get<Buffer<int32_t>>(column.values);
    Buffer<uint8_t> is_valid(column.may_be_null() ? codes.size() : 0);
    for (size_t row = 0; row < is_valid.size(); ++row) is_valid[row] = codes[row] >= 0 ? 1 : 0;
    is_present_.assign(is_valid.begin(), is_valid.end());
    arrow::Int32Builder positions;
    PARQUET_THROW_NOT_OK(positions.AppendValues(codes.data(), std::ssize(codes), is_valid.data()));
    PARQUET_ASSIGN_OR_THROW(const auto indices, positions.Finish());
    const arrow::DictionaryArray array(arrow::dictionary(arrow::int32(), arrow::utf8()), indices,
                                       dictionary);
    PARQUET_THROW_NOT_OK(writer.WriteArrow(is_present_.data(), nullptr, array.length(), array,
                                           &context_, column.may_be_null()));
  }

  void write_values(pq::ColumnWriter& column, const Vocabulary& texts) {
    texts_.resize(texts.size());
    for (int64_t row = 0; row < texts.size(); ++row) texts_[row] = texts[row];
    write_values(column, texts_);
  }

  std::shared_ptr<arrow::io::OutputStream> sink_;
  std::unique_ptr<pq::ParquetFileWriter> file_;
  pq::RowGroupWriter* group_ = nullptr;
  std::vector<std::shared_ptr<arrow::Array>> dictionaries_;
  pq::ArrowWriteContext context_{arrow::default_memory_pool(),
                                 pq::default_arrow_writer_properties().get()};
  Buffer<pq::ByteArray> texts_;
  Buffer<double> numbers_;
  Buffer<int16_t> is_present_;
};

}  // namespace

std::shared_ptr<pq::schema::GroupNode> shard_schema(const ShardRows& layout) {
  // As in `ShardColumn::values`.
  constexpr std::array types{pq::Type::INT32, pq::Type::INT64, pq::Type::FLOAT,
                             pq::Type::BYTE_ARRAY, pq::Type::DOUBLE};
  pq::schema::NodeVector columns;
  for (const ShardColumn& column : layout.columns) {
    const auto type = column.labels != nullptr || column.ids ? pq::Type::BYTE_ARRAY
                                                             : types[column.values.index()];
    std::shared_ptr<const pq::LogicalType> meaning;
    if (type == pq::Type::BYTE_ARRAY) meaning = pq::LogicalType::String();
    if (column.is_time) {
      meaning = pq::LogicalType::Timestamp(/*is_adjusted_to_utc=*/true,
                                           pq::LogicalType::TimeUnit::MILLIS);
    }
    const auto repetition =
        column.may_be_null() ? pq::Repetition::OPTIONAL : pq::Repetition::REQUIRED;
    columns.push_back(pq::schema::PrimitiveNode::Make(column.name, repetition, meaning, type));
  }
  return std::static_pointer_cast<pq::schema::GroupNode>(
      pq::schema::GroupNode::Make("schema", pq::Repetition::REQUIRED, columns));
}

std::unique_ptr<ShardFileWriter> create_shard_file(const std::filesystem::path& path,
                                                   const ShardRows& layout, bool compress) {
  return calling_arrow([&] { return std::make_unique<ArrowShardWriter>(path, layout, compress); });
}

}  // namespace ratesynth::parquet
