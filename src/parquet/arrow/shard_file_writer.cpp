#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include "parquet/arrow/calls.hpp"
#include "ratesynth/parquet/shard_file.hpp"

namespace ratesynth::parquet {
namespace {

std::shared_ptr<pq::WriterProperties> writer_properties(const ShardLayout& layout) {
  pq::WriterProperties::Builder properties;
  // Row groups are sorted by user, so a reader skips by that column and no other range is narrow.
  properties.disable_statistics()->enable_statistics("user")->enable_statistics("timestamp");
  properties.set_sorting_columns({{.column_idx = 0, .descending = false, .nulls_first = false}});
  properties.disable_dictionary("user");
  properties.disable_dictionary("timestamp");
  if (layout.compress) {
    properties.compression(pq::Compression::ZSTD);
    properties.encoding("timestamp", pq::Encoding::DELTA_BINARY_PACKED);
  } else {
    // Snappy shrinks a user's run several times as fast as Arrow's delta encoder does.
    properties.compression("user", pq::Compression::SNAPPY);
    // Looking numbers up in a dictionary would halve the speed.
    properties.disable_dictionary("rating");
    if (!layout.has_item_ids) properties.disable_dictionary("item");
  }
  return properties.build();
}

std::shared_ptr<arrow::io::OutputStream> open_sink(const std::filesystem::path& path) {
  if (path.empty()) return std::make_shared<arrow::io::MockOutputStream>();
  PARQUET_ASSIGN_OR_THROW(auto file, arrow::io::FileOutputStream::Open(path.string()));
  return file;
}

class ArrowShardWriter final : public ShardFileWriter {
 public:
  ArrowShardWriter(const std::filesystem::path& path, const ShardLayout& layout)
      : layout_(layout),
        sink_(open_sink(path)),
        file_(pq::ParquetFileWriter::Open(sink_, shard_schema(layout), writer_properties(layout))) {
  }

  void write(const ShardRows& rows) override {
    calling_arrow([&] {
      if (group_ == nullptr) group_ = file_->AppendBufferedRowGroup();
      int column = 0;
      write_column<pq::Int64Writer>(column++, rows.users);
      if (layout_.has_item_ids) {
        write_column<pq::ByteArrayWriter>(column++, texts_of(rows.item_ids));
      } else {
        write_column<pq::Int32Writer>(column++, rows.items);
      }
      if (layout_.has_ratings) write_column<pq::FloatWriter>(column++, rows.ratings);
      if (layout_.has_times) write_column<pq::Int64Writer>(column, rows.milliseconds);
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
  template <class ColumnWriter, class Values>
  void write_column(int column, const Values& values) {
    dynamic_cast<ColumnWriter&>(*group_->column(column))
        .WriteBatch(std::ssize(values), nullptr, nullptr, values.data());
  }

  const std::vector<pq::ByteArray>& texts_of(const Vocabulary& ids) {
    texts_.resize(ids.size());
    for (int64_t row = 0; row < ids.size(); ++row) texts_[row] = ids[row];
    return texts_;
  }

  ShardLayout layout_;
  std::shared_ptr<arrow::io::OutputStream> sink_;
  std::unique_ptr<pq::ParquetFileWriter> file_;
  pq::RowGroupWriter* group_ = nullptr;
  std::vector<pq::ByteArray> texts_;
};

}  // namespace

std::shared_ptr<pq::schema::GroupNode> shard_schema(const ShardLayout& layout) {
  pq::schema::NodeVector columns;
  const auto add = [&](const char* name, pq::Type::type type,
                       const std::shared_ptr<const pq::LogicalType>& meaning = nullptr) {
    columns.push_back(
        pq::schema::PrimitiveNode::Make(name, pq::Repetition::REQUIRED, meaning, type));
  };
  add("user", pq::Type::INT64);
  if (layout.has_item_ids) {
    add("item", pq::Type::BYTE_ARRAY, pq::LogicalType::String());
  } else {
    add("item", pq::Type::INT32);
  }
  if (layout.has_ratings) add("rating", pq::Type::FLOAT);
  if (layout.has_times) {
    add("timestamp", pq::Type::INT64,
        pq::LogicalType::Timestamp(/*is_adjusted_to_utc=*/true, pq::LogicalType::TimeUnit::MILLIS));
  }
  return std::static_pointer_cast<pq::schema::GroupNode>(
      pq::schema::GroupNode::Make("schema", pq::Repetition::REQUIRED, columns));
}

std::unique_ptr<ShardFileWriter> create_shard_file(const std::filesystem::path& path,
                                                   const ShardLayout& layout) {
  return calling_arrow([&] { return std::make_unique<ArrowShardWriter>(path, layout); });
}

}  // namespace ratesynth::parquet
