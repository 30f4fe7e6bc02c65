#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "input/record_reader.hpp"
#include "ratesynth/core/column_table.hpp"
#include "ratesynth/core/range.hpp"

namespace ratesynth::input {

/// Writes a row as the cells that a text file would have. `batch[n]` is column `columns[n]` of
/// `width`, and the other cells stay empty.
void spell_row(std::span<const Column> batch, std::span<const size_t> columns, int64_t row,
               size_t width, Record& record);

/// The fast path for one part of a typed table. A row that it is unsure of goes, spelled out, to
/// a `RecordReader`.
class BatchReader {
 public:
  /// `columns` are the user's, the item's, and the rating's and the time's if those are in use.
  BatchReader(const Dialect& dialect, const ReadOptions& options, std::span<const size_t> columns,
              ParsedRows& rows);

  /// `first_row` is the number that errors give to the batch's first row.
  void read(std::span<const Column> batch, int64_t first_row);

 private:
  struct Ids {
    IdTable& table;
    Buffer<uint32_t> codes = {};
    /// For a dictionary, the code of each text met so far.
    std::vector<uint32_t> known = {};
  };

  void read_rows(std::span<const Column> batch, Range rows, int64_t first_row);
  void read_slowly(std::span<const Column> batch, int64_t row, int64_t first_row);
  void add(Range entries);
  // These convert some entries, and put a mark where they are unsure. They say if there is none.
  bool code_ids(const Column& column, Range entries, Ids& ids);
  void code_spelled_ids(const Column& column, Range entries, Ids& ids);
  bool read_ratings(const Column& column, Range entries);
  bool read_times(const Column& column, Range entries);

  const Dialect& dialect_;
  const ReadOptions& options_;
  std::span<const size_t> columns_;
  ParsedRows& rows_;
  RecordReader reader_;
  Record record_;
  Ids users_;
  Ids items_;
  Buffer<double> ratings_;
  Buffer<int64_t> times_;
  /// Ids as `FieldColumn` needs them.
  std::string id_text_;
  std::vector<uint32_t> id_ends_;
};

}  // namespace ratesynth::input
