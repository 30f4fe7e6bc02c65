#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <string_view>
#include "input/lists.hpp"
#include "input/text_window.hpp"
#include "input/times.hpp"
#include "ratesynth/input/read_ratings.hpp"

namespace ratesynth::input {

constexpr size_t no_column = std::numeric_limits<size_t>::max();

/// The error for a file with nothing but blank rows.
constexpr std::string_view empty_file = "the file is empty";

constexpr std::string_view parquet_signature = "PAR1\x15";

/// How one file is written.
struct Dialect {
  bool is_json = false;
  /// Empty for JSON and for typed columns.
  std::string separator;
  /// Settles numbers such as 1,234; unset when nothing in the file does.
  std::optional<char> decimal_mark;
  bool points_may_group = false;
  /// A name for each column, or nothing.
  std::vector<std::string> header;
  /// Where the rows start, after any title and header.
  int64_t data_offset = 0;
  int64_t data_line = 1;

  size_t user_column = no_column;
  /// In a matrix, the first of the items' columns.
  size_t item_column = no_column;
  size_t rating_column = no_column;
  /// Set only if order is kept. The next names a column whose times are not kept.
  size_t time_column = no_column;
  size_t unused_time_column = no_column;
  TimeFormat time_format;
  /// The fields of the first row, followed by the item of its block if it has one.
  std::vector<std::string> first_row;
  /// Whether the item's cell lists several, as in `7,"21 22"`. Ratings and times are then lists
  /// too.
  bool has_lists = false;
  char list_mark = any_mark;
  /// Whether the first ids are all numbers, so that NULL or NA among them can be no id.
  bool has_numeric_users = false;
  bool has_numeric_items = false;

  size_t usual_fields = 0;
  size_t least_fields = 0;
  /// Empty fields at the end of a row do not count.
  size_t most_fields = no_column;

  /// Whether 1.234 is surely not 1234.
  bool trusts_points() const { return decimal_mark ? decimal_mark == '.' : !points_may_group; }
};

/// Works out the dialect from the start of the text and consumes all before the first row. It
/// looks at the same rows whatever the window holds, so every rank comes to the same answer.
Dialect detect_dialect(TextWindow& window, const ReadOptions& options);

/// The dialect in words.
Description describe(const Dialect& dialect, const ReadOptions& options);

}  // namespace ratesynth::input
