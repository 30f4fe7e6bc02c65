#include "store/sort/run_format.hpp"

namespace ratesynth::store {

RowLayout::RowLayout(const Schema& schema, RowList list)
    : columns_(list == user_rows ? schema.user_columns : schema.columns) {
  for (const ColumnSpec& column : columns_) {
    if (list != user_rows && column == time_column) key_word_ = words_;
    std::visit([&]<class T>(std::span<const T>) { words_ += sizeof(T) / sizeof(uint32_t); },
               Columns().view(column));
  }
}

void RowLayout::pack(std::span<const int64_t> owners, std::span<const int32_t> items,
                     const Columns& columns, Buffer<uint32_t>& rows) const {
  size_t cell = rows.size();
  rows.resize(cell + owners.size() * words_);
  const auto put = [&cell, all = rows.data(), step = words_]<class T>(std::span<const T> values) {
    for (size_t word = cell; const T value : values) {
      std::memcpy(all + word, &value, sizeof(T));
      word += step;
    }
    cell += sizeof(T) / sizeof(uint32_t);
  };
  put(owners);
  put(items);
  for (const ColumnSpec& column : columns_) std::visit(put, columns.view(column));
}

void RowLayout::unpack(std::span<const uint32_t> rows, Events& events) const {
  const int64_t count = std::ssize(rows) / words_;
  size_t cell = 0;
  const auto get = [&cell, rows, count, step = words_]<class T>(Buffer<T>& values) {
    values.resize(count);
    for (size_t word = cell; T & value : values) {
      std::memcpy(&value, &rows[word], sizeof(T));
      word += step;
    }
    cell += sizeof(T) / sizeof(uint32_t);
  };
  get(events.owners);
  get(events.items);
  for (const ColumnSpec& column : columns_) std::visit(get, events.column(column));
  events.offsets.resize(count + 1);
  std::iota(events.offsets.begin(), events.offsets.end(), 0);
}

}  // namespace ratesynth::store
