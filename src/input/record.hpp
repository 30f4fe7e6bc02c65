#pragma once

#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

namespace ratesynth::input {

/// The separator that stands for any run of spaces and tabs.
constexpr std::string_view blank_runs = " ";
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
/// An opening quote with no partner within this distance is an ordinary character.
constexpr size_t max_quoted_bytes = 1'000'000;

/// One row of a file: a line, or several when a quoted field holds line ends.
struct Record {
  /// Without padding and quotes. They point into the text or into `unescaped`.
  std::vector<std::string_view> fields;
  /// The row as written, with its line end.
  std::string_view text;
  int64_t line = 0;
  int64_t line_ends = 0;
  std::forward_list<std::string> unescaped;

  /// The number of fields up to the last that is not empty; 0 for a blank row.
  size_t filled() const;
  /// Whether it starts like a comment. It may still be a row whose first id starts that way.
  bool has_comment_mark() const;
  /// Whether the mark stands apart, as no id's first character would.
  bool is_plain_comment() const;
  /// Whether it is blank, or what is printed around rows: a rule, a Markdown fence, or their count.
  bool is_decoration() const;
  /// Whether it is an id and a colon, alone.
  bool is_block_heading() const;
};

void check_line_length(size_t bytes, int64_t line);

/// Splits the row at the start of `text`, which is at `line`. Returns false when that takes more
/// text; with `is_last` there is none. The result never depends on how much text was offered.
/// LF, CRLF and CR each end a line.
bool split_record(std::string_view text, bool is_last, std::string_view separator, int64_t line,
                  Record& record);

int64_t count_line_ends(std::string_view text);

/// The position after the first line end at or after `from`, or `npos` when that takes more text.
size_t next_line_start(std::string_view text, bool is_last, size_t from);

/// `text` without the spaces, tabs and no-break spaces around it.
std::string_view trimmed(std::string_view text);

}  // namespace ratesynth::input
