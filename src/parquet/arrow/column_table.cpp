// Any Parquet file as a `ColumnTable`: a column for each leaf of its schema, a part for each row
// group.

#include "ratesynth/core/column_table.hpp"

#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>
#include <arrow/util/string.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>

#include <type_traits>
#include "parquet/arrow/calls.hpp"
#include "ratesynth/core/buffer.hpp"

namespace ratesynth::parquet {
namespace {

constexpr int64_t levels_at_once = 4096;

/// In nanoseconds; 0 for a column that holds no timestamps.
int64_t time_unit_of(const pq::ColumnDescriptor& leaf) {
  if (leaf.physical_type() == pq::Type::INT96) return 1'000;
  if (leaf.logical_type()->is_date()) return 86'400'000'000'000;
  if (!leaf.logical_type()->is_timestamp()) return 0;
  using Unit = pq::LogicalType::TimeUnit;
  const auto unit = dynamic_cast<const pq::TimestampLogicalType&>(*leaf.logical_type()).time_unit();
  return unit == Unit::MILLIS ? 1'000'000 : unit == Unit::MICROS ? 1'000 : 1;
}

/// "user.id", without the two levels that Parquet puts inside a list.
std::string name_of(const pq::schema::Node& node) {
  const pq::schema::Node* parent = node.parent();
  if (parent->parent() == nullptr) return node.name();
  // The middle level is `list`, or Hive's `bag`. Under the other two names it is the entry itself.
  const bool is_middle_level =
      parent->parent()->logical_type()->is_list() &&
      static_cast<const pq::schema::GroupNode*>(parent)->field_count() == 1 &&
      parent->name() != "array" && !parent->name().ends_with("_tuple");
  const bool wraps_entries = parent->logical_type()->is_list() || is_middle_level;
  return name_of(*parent) + (wraps_entries ? "" : "." + node.name());
}

/// The definition level from which a value, or a null in its place, is an entry of a list.
int16_t entry_level_of(const pq::ColumnDescriptor& leaf) {
  int16_t level = leaf.max_definition_level();
  for (const pq::schema::Node* node = leaf.schema_node().get(); level > 0 && !node->is_repeated();
       node = node->parent()) {
    if (node->is_optional()) --level;
  }
  return level;
}

/// One column of one row group.
class LeafReader {
 public:
  LeafReader(pq::RowGroupReader& group, int index)
      : leaf_(*group.metadata()->schema()->Column(index)),
        is_decimal_(leaf_.logical_type()->is_decimal()),
        is_unsigned_(leaf_.sort_order() == pq::SortOrder::UNSIGNED),
        entry_level_(entry_level_of(leaf_)),
        reader_(leaf_.physical_type() == pq::Type::BYTE_ARRAY && !is_decimal_
                    ? group.ColumnWithExposeEncoding(index, pq::ExposedEncoding::DICTIONARY)
                    : group.Column(index)) {}

  /// The next rows, valid until the next call.
  Column read(int64_t rows) {
    drop_rows_given();
    const bool has_lists = leaf_.max_repetition_level() > 0;
    if (has_lists) {
      // Only the start of another row shows that a list is whole.
      while (std::ssize(row_starts_) <= rows && reader_->HasNext()) read_levels(levels_at_once);
      if (std::ssize(row_starts_) == rows) row_starts_.push_back(entries_);
    } else {
      while (entries_ < rows && reader_->HasNext()) read_levels(rows - entries_);
    }
    require(has_lists ? std::ssize(row_starts_) > rows : entries_ == rows, "a column ends early");
    given_rows_ = rows;
    if (!is_null_.empty()) is_null_.resize(entries_, 0);
    return {.integers = integers_,
            .reals = reals_,
            .texts = texts_.size() > 0 || has_dictionary() ? &texts_ : nullptr,
            .is_null = is_null_,
            .list_offsets = std::span(row_starts_).first(has_lists ? rows + 1 : 0),
            .unit_ns = time_unit_of(leaf_),
            .were_floats = leaf_.physical_type() != pq::Type::DOUBLE && !reals_.empty()};
  }

 private:
  bool has_dictionary() const {
    return reader_->GetExposedEncoding() == pq::ExposedEncoding::DICTIONARY;
  }

  void drop_rows_given() {
    const int64_t count = row_starts_.empty() ? entries_ : row_starts_[given_rows_];
    const auto drop = [](auto& values, int64_t most) {
      values.erase(values.begin(), values.begin() + std::min(most, std::ssize(values)));
    };
    drop(integers_, count);
    drop(reals_, count);
    drop(is_null_, count);
    drop(row_starts_, given_rows_);
    for (int64_t& start : row_starts_) start -= count;
    entries_ -= count;
    if (has_dictionary() || texts_.size() == 0) return;
    const int64_t bytes = texts_.offsets[count];
    drop(texts_.bytes, bytes);
    drop(texts_.offsets, count);
    for (int64_t& offset : texts_.offsets) offset -= bytes;
  }

  void read_levels(int64_t most) {
    if (has_dictionary()) return read_positions(most);
    switch (leaf_.physical_type()) {
      case pq::Type::BOOLEAN:
        return read_values<pq::BoolReader>(most);
      case pq::Type::INT32:
        return read_values<pq::Int32Reader>(most);
      case pq::Type::INT64:
        return read_values<pq::Int64Reader>(most);
      case pq::Type::INT96:
        return read_values<pq::Int96Reader>(most);
      case pq::Type::FLOAT:
        return read_values<pq::FloatReader>(most);
      case pq::Type::DOUBLE:
        return read_values<pq::DoubleReader>(most);
      case pq::Type::BYTE_ARRAY:
        return read_values<pq::ByteArrayReader>(most);
      default:
        return read_values<pq::FixedLenByteArrayReader>(most);
    }
  }

  template <class Reader>
  void read_values(int64_t most) {
    typename Reader::T* const values = scratch<typename Reader::T>();
    int64_t count = 0;
    const int64_t levels = static_cast<Reader&>(*reader_).ReadBatch(
        most, definitions_.data(), repetitions_.data(), values, &count);
    place(levels, values, count, [this](auto run) { this->append(run); });
  }

  void read_positions(int64_t most) {
    int32_t* const positions = scratch<int32_t>();
    int64_t count = 0;
    const pq::ByteArray* dictionary = nullptr;
    int32_t size = 0;
    const int64_t levels = static_cast<pq::ByteArrayReader&>(*reader_).ReadBatchWithDictionary(
        most, definitions_.data(), repetitions_.data(), positions, &count, &dictionary, &size);
    while (texts_.size() < size) texts_.push_back(std::string_view(dictionary[texts_.size()]));
    place(levels, positions, count, [this](auto run) { ratesynth::append(integers_, run); });
  }

  /// Room for a call's values, of the one type that this column has.
  template <class Value>
  Value* scratch() {
    if (!scratch_) scratch_ = std::shared_ptr<Value[]>(new Value[levels_at_once]);
    return static_cast<Value*>(scratch_.get());
  }

  /// Passes the values to `add` in runs, with a zero for each null, and notes where rows start.
  template <class Value, class Add>
  void place(int64_t levels, const Value* values, int64_t count, Add add) {
    require(levels > 0, "a column ends early");
    const bool has_lists = leaf_.max_repetition_level() > 0;
    if (levels == count && !has_lists) {
      entries_ += count;
      return add(std::span(values, count));
    }
    const Value* next = values;
    for (int64_t level = 0; level < levels; ++level) {
      if (has_lists && repetitions_[level] == 0) row_starts_.push_back(entries_);
      if (definitions_[level] < entry_level_) continue;
      ++entries_;
      if (definitions_[level] == leaf_.max_definition_level()) {
        ++next;
        continue;
      }
      add(std::span(values, next));
      values = next;
      const Value zero{};
      add(std::span(&zero, 1));
      is_null_.resize(entries_, 0);
      is_null_.back() = 1;
    }
    add(std::span(values, next));
  }

  template <class Number>
  void append(std::span<const Number> values) {
    if constexpr (std::is_floating_point_v<Number>) {
      ratesynth::append(reals_, values);
    } else if (is_decimal_) {
      for (const Number value : values) append_decimal(arrow::Decimal256(int64_t{value}));
    } else if (is_unsigned_ && sizeof(Number) == 8) {
      for (const Number value : values)
        texts_.push_back(std::to_string(static_cast<uint64_t>(value)));
    } else if (is_unsigned_) {
      for (const Number value : values) integers_.push_back(static_cast<uint32_t>(value));
    } else {
      ratesynth::append(integers_, values);
    }
  }
  void append(std::span<const pq::Int96> values) {
    for (const pq::Int96& value : values) integers_.push_back(pq::Int96GetMicroSeconds(value));
  }
  void append(std::span<const pq::ByteArray> values) {
    if (is_decimal_) {
      for (const pq::ByteArray& value : values) append_decimal(value.ptr, value.len);
      return;
    }
    // One resize for all, as this is much of the time of reading text ids.
    const int64_t first = texts_.size();
    for (const pq::ByteArray& value : values)
      texts_.offsets.push_back(texts_.offsets.back() + value.len);
    texts_.bytes.resize(texts_.offsets.back());
    for (size_t at = 0; at < values.size(); ++at)
      std::copy_n(values[at].ptr, values[at].len,
                  reinterpret_cast<uint8_t*>(texts_.bytes.data()) + texts_.offsets[first + at]);
  }
  void append(std::span<const pq::FixedLenByteArray> values) {
    for (const pq::FixedLenByteArray& value : values) {
      const int bytes = value.ptr == nullptr ? 0 : leaf_.type_length();
      if (leaf_.logical_type()->is_float16()) {
        reals_.push_back(bytes == 0 ? 0
                                    : arrow::util::Float16::FromLittleEndian(value.ptr).ToFloat());
      } else if (is_decimal_) {
        append_decimal(value.ptr, bytes);
      } else {
        append_hexadecimal(value.ptr, bytes);
      }
    }
  }
  void append_decimal(const uint8_t* bytes, int size) {
    if (size == 0) return texts_.push_back("");
    PARQUET_ASSIGN_OR_THROW(const auto number, arrow::Decimal256::FromBigEndian(bytes, size));
    append_decimal(number);
  }
  /// A whole number is spelled as one, and not as 5.000 or 0E-10.
  void append_decimal(const arrow::Decimal256& number) {
    const int scale = leaf_.type_scale();
    const auto whole = number.Rescale(scale, 0);
    texts_.push_back(whole.ok() ? whole->ToIntegerString() : number.ToString(scale));
  }
  void append_hexadecimal(const uint8_t* bytes, int size) {
    std::string text = arrow::internal::AsciiToLower(arrow::HexEncode(bytes, size));
    if (size > 0 && leaf_.logical_type()->is_UUID()) {
      for (const size_t at : {8, 13, 18, 23}) text.insert(at, "-");
    }
    texts_.push_back(text);
  }

  const pq::ColumnDescriptor& leaf_;
  bool is_decimal_;
  bool is_unsigned_;
  int16_t entry_level_;
  std::shared_ptr<pq::ColumnReader> reader_;
  std::vector<int16_t> definitions_ = std::vector<int16_t>(levels_at_once);
  std::vector<int16_t> repetitions_ = std::vector<int16_t>(levels_at_once);
  std::shared_ptr<void> scratch_;

  // The rows last given out, and what has been read of later ones.
  int64_t given_rows_ = 0;
  int64_t entries_ = 0;
  Buffer<int64_t> integers_;
  Buffer<double> reals_;
  Vocabulary texts_;
  std::vector<uint8_t> is_null_;
  std::vector<int64_t> row_starts_;
};

class ArrowColumnTable final : public ColumnTable {
 public:
  explicit ArrowColumnTable(const std::filesystem::path& path) {
    pq::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_page_checksum_verification(true);
    file_ = pq::ParquetFileReader::OpenFile(path.string(), /*memory_map=*/false, properties);
    const auto metadata = file_->metadata();
    for (int column = 0; column < metadata->num_columns(); ++column) {
      const pq::ColumnDescriptor& leaf = *metadata->schema()->Column(column);
      headings_.push_back({name_of(*leaf.schema_node()), time_unit_of(leaf) != 0});
    }
    for (int group = 0; group < metadata->num_row_groups(); ++group) {
      part_rows_.push_back(metadata->RowGroup(group)->num_rows());
      require(part_rows_.back() >= 0, "a row group has a negative length");
    }
  }

  std::vector<Heading> headings() const override { return headings_; }
  std::vector<int64_t> part_rows() const override { return part_rows_; }

  void read(size_t part, std::span<const size_t> columns, const TakeBatch& take) override {
    if (part_rows_[part] == 0) return;
    const auto group = calling_arrow([&] { return file_->RowGroup(static_cast<int>(part)); });
    std::vector<LeafReader> leaves;
    calling_arrow([&] {
      for (const size_t column : columns) leaves.emplace_back(*group, static_cast<int>(column));
    });
    std::vector<Column> batch(columns.size());
    for (int64_t left = part_rows_[part]; left > 0; left -= levels_at_once) {
      calling_arrow([&] {
        for (size_t at = 0; at < leaves.size(); ++at)
          batch[at] = leaves[at].read(std::min(left, levels_at_once));
      });
      if (!take(batch)) return;
    }
  }

 private:
  std::unique_ptr<pq::ParquetFileReader> file_;
  std::vector<Heading> headings_;
  std::vector<int64_t> part_rows_;
};

}  // namespace

std::unique_ptr<ColumnTable> open_column_table(const std::filesystem::path& path) {
  return calling_arrow([&] { return std::make_unique<ArrowColumnTable>(path); });
}

}  // namespace ratesynth::parquet
