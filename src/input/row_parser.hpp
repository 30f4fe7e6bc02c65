#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/dialect.hpp"
#include "input/parsed_rows.hpp"
#include "input/record.hpp"
#include "input/simple_rows.hpp"
#include "input/text_window.hpp"

namespace ratesynth::input {

/// Turns one file's text into pairs, or throws a `LineError`.
class RowParser {
 public:
  /// The window stands at the start of a row, on `line`.
  RowParser(TextWindow& window, int64_t line, const Dialect& dialect, const ReadOptions& options,
            size_t file_index, ParsedRows& rows);

  /// Reads every row that starts before `end`, an offset in the source.
  void read_until(int64_t end);
  /// Passes those rows, only counting their lines.
  void skip_until(int64_t end);

  bool at_end() const { return window_.is_last() && window_.text().empty(); }
  int64_t line() const { return line_; }

 private:
  /// Splits the next row into `record_` and consumes it, or else extends the window.
  bool next_record();
  void take_triple();
  void take_adjacency_row();
  void take_matrix_row();

  bool has_right_width() const;
  [[noreturn]] void throw_wrong_width() const;
  bool repeats_header() const;
  std::string_view id_in(size_t column, std::string_view role) const;
  int64_t time_in(std::string_view cell) const;
  /// Nothing for a cell that says "not rated".
  std::optional<double> rating_in(size_t column) const;
  std::optional<double> number_in(std::string_view cell) const;

  TextWindow& window_;
  int64_t line_;
  const Dialect& dialect_;
  const ReadOptions& options_;
  size_t file_index_;
  ParsedRows& rows_;
  std::optional<double> missing_number_;
  SimpleRows simple_rows_;
  Record record_;
  int64_t record_offset_ = 0;
  /// For a matrix, each column's item and the rated cells of the current row.
  std::vector<uint32_t> column_items_;
  std::vector<std::pair<uint64_t, double>> rated_cells_;
};

}  // namespace ratesynth::input
