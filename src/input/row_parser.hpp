#pragma once

#include <cstdint>

#include "input/dialect.hpp"
#include "input/json_lines.hpp"
#include "input/parsed_rows.hpp"
#include "input/record.hpp"
#include "input/record_reader.hpp"
#include "input/simple_rows.hpp"
#include "input/text_window.hpp"

namespace ratesynth::input {

/// Turns one file's text into pairs, or throws a `LineError`.
class RowParser {
 public:
  /// The window stands at the start of a row, on `line`.
  RowParser(TextWindow& window, int64_t line, const Dialect& dialect, const ReadOptions& options,
            ParsedRows& rows);

  /// Reads every row that starts before `end`, an offset in the source.
  void read_until(int64_t end);
  /// Passes those rows, only counting their lines.
  void skip_until(int64_t end);

  bool at_end() const { return window_.is_last() && window_.text().empty(); }
  int64_t line() const { return line_; }

 private:
  /// Splits the next row into `record_` and consumes it, or else extends the window.
  bool next_record();
  /// Whether `record_` holds data. It passes on the heading of a block.
  bool is_row();

  TextWindow& window_;
  int64_t line_;
  const Dialect& dialect_;
  const ReadOptions& options_;
  ParsedRows& rows_;
  SimpleRows simple_rows_;
  JsonSplitter json_;
  RecordReader reader_;
  Record record_;
};

}  // namespace ratesynth::input
