#pragma once

#include <array>

#include "input/columns/times.hpp"
#include "input/dialects/record.hpp"
#include "input/sources/text_window.hpp"
#include "ratesynth/input/read_ratings.hpp"

namespace ratesynth::input {

constexpr size_t no_column = std::numeric_limits<size_t>::max();
/// A dialect is worked out from this many rows, and its header is looked for in the first 100.
constexpr size_t sample_rows = 300;
constexpr size_t most_leading_rows = 100;

/// The error for a file with nothing but blank rows.
constexpr std::string_view empty_file = "the file is empty";
constexpr std::string_view parquet_signature = "PAR1\x15";

/// A column that the rows do not hold: a partition's, as in `day=3/`, or the item of a block.
struct Constant {
  std::string name;
  std::string value;
};

/// A table of attributes is read as a log whose rows all have one item, a constant of this name.
constexpr std::string_view table_item = "\x1f";

/// How one file is written.
struct Dialect {
  bool is_json = false;
  /// Empty for JSON and for typed columns.
  std::string separator;
  /// Settles numbers such as 1,234; unset when nothing in the file does.
  std::optional<char> decimal_mark;
  bool points_may_group = false;
  /// A name for each field, or nothing.
  std::vector<std::string> header;
  /// Where the rows start, after any title and header.
  int64_t data_offset = 0;
  int64_t data_line = 1;
  size_t usual_fields = 0;
  size_t least_fields = 0;
  /// Empty fields at the end of a row do not count.
  size_t most_fields = no_column;
  /// The columns after the fields.
  std::vector<Constant> constants;

  size_t user_column = no_column;
  /// In a matrix, the first of the items' columns.
  size_t item_column = no_column;
  size_t rating_column = no_column;
  /// Set only if order is kept. The next names a column whose times are not kept.
  size_t time_column = no_column;
  size_t unused_time_column = no_column;
  TimeFormat time_format;
  /// The other columns that are kept, and what each is to be called.
  std::vector<size_t> kept_columns;
  std::vector<KeptColumn> kept;
  /// Whether the item's cell lists several, as in `7,"21 22"`, and so do ratings and times.
  bool has_lists = false;
  char list_mark = any_mark;
  bool has_numeric_users = false;
  bool has_numeric_items = false;
  /// Whether the first column holds words other than users, which may start as comments do.
  bool starts_with_words = false;
  /// As in `Description`.
  std::string example;

  size_t width() const { return most_fields + constants.size(); }
  // These two are empty where there is none.
  std::string_view name_of(size_t column) const;
  std::string_view cell(const Record& record, size_t column) const;
  /// "column 3 'stars'"
  std::string words_for(size_t column) const;
  /// The columns in use that are not constants.
  std::vector<size_t> stored_columns() const;
  bool holds_id_or_rating(size_t column) const {
    return column == user_column || column == item_column || column == rating_column;
  }
  bool keeps(size_t column) const { return std::ranges::count(kept_columns, column) > 0; }
  /// Whether 1.234 is surely not 1234.
  bool trusts_points() const { return decimal_mark ? decimal_mark == '.' : !points_may_group; }
};

/// Fills in a dialect that has only its constants, and consumes all before the first row. It looks
/// at the same rows whatever the window holds, so every rank comes to the same answer.
void detect_dialect(TextWindow& window, const ReadOptions& options, Dialect& dialect);
/// The dialect of the input `name`, in words.
Description describe(const std::string& name, const Dialect& dialect, Layout layout);

// Each of these fills in the dialect's header, columns and field counts, and returns the number of
// records before the data. `records` is never empty.
size_t understand_triples(Records records, const ReadOptions& options, Dialect& dialect);
size_t understand_adjacency(Records records, const ReadOptions& options, Dialect& dialect);
size_t understand_matrix(Records records, const ReadOptions& options, Dialect& dialect);
size_t understand_blocks(Records records, const ReadOptions& options, Dialect& dialect);

/// Whether a row names both a user and an item column, or all those of `columns`.
bool is_known_header(const Record& record, const ReadOptions& options);
/// The items in a row of the adjacency layout.
Texts adjacent_items(const Record& row, const Dialect& dialect);

}  // namespace ratesynth::input
