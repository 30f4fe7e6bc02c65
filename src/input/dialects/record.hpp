#pragma once

#include <forward_list>
#include <span>
#include <unordered_map>

#include "input/columns/cells.hpp"
#include "input/errors.hpp"

namespace ratesynth::input {

/// The separator that stands for any run of spaces and tabs.
constexpr std::string_view blank_runs = " ";
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// One row of a file: a line, or several when a quoted field holds line ends.
struct Record {
  /// Without padding and quotes. They point into the text or into `unescaped`.
  Texts fields;
  /// The row as written, with its line end.
  std::string_view text;
  int64_t line = 0;
  int64_t line_ends = 0;
  std::forward_list<std::string> unescaped;

  /// The number of fields up to the last that is not empty; 0 for a blank row.
  size_t filled() const;
  /// Whether it starts like a comment. It may still be a row whose first id starts that way.
  bool has_comment_mark() const;
  /// Whether the mark stands apart, as few ids' first character does.
  bool is_plain_comment() const;
  /// Whether it is blank, or what is printed around rows: a rule, a Markdown fence, or their count.
  bool is_decoration() const;
  /// Whether it is an id and a colon, alone.
  bool is_block_heading() const;
  std::string_view block_item() const { return trimmed(fields[0].substr(0, fields[0].size() - 1)); }
};

/// Splits the row at the start of `text`, which is at `line`. Returns false when that takes more
/// text; with `is_last` there is none. The result never depends on how much text was offered.
/// LF, CRLF and CR each end a line.
bool split_record(std::string_view text, bool is_last, std::string_view separator, int64_t line,
                  Record& record);

/// The keys of JSON lines, as columns. A nested key is called `outer.inner`.
struct JsonKeys {
  std::unordered_map<std::string, size_t> columns;
  /// Whether a new key gets the next column, or is ignored.
  bool learns = false;
};
/// As `split_record`, for a line with one object. An array becomes a list, and a blank line or a
/// comment has no fields.
bool split_json(std::string_view text, bool is_last, JsonKeys& keys, int64_t line, Record& record);
bool starts_json_object(std::string_view text);

void check_line_length(size_t bytes, int64_t line);
int64_t count_line_ends(std::string_view text);
/// The position after the first line end at or after `from`, or `npos` when that takes more text.
size_t next_line_start(std::string_view text, bool is_last, size_t from);

using Records = std::span<const Record>;

/// Whether most rows have a cell in `column` that passes `test`.
template <class Test>
bool mostly(Records records, size_t column, Test test) {
  const auto passing = std::ranges::count_if(records, [&](const Record& record) {
    return column < record.fields.size() && test(record.fields[column]);
  });
  return 2 * passing > std::ssize(records);
}
/// The commonest number of fields.
size_t usual_field_count(Records records);
/// Whether the first column numbers the rows, as pandas and R do.
bool has_row_numbers(Records rows);
/// Whether the cells are 0, 1, 2... or 1, 2, 3..., as pandas heads columns that have no names.
bool counts_up(std::span<const std::string_view> cells);

}  // namespace ratesynth::input
