// Puts a dialect into words.

#include <fmt/format.h>

#include "input/dialect.hpp"
#include "input/line_error.hpp"
#include "input/record.hpp"

namespace ratesynth::input {
namespace {

std::string column_words(const Dialect& dialect, size_t column) {
  if (column >= dialect.header.size()) return fmt::format("column {}", column + 1);
  return fmt::format("column {} {}", column + 1, shown(dialect.header[column]));
}

std::string syntax_words(const Dialect& dialect) {
  if (dialect.separator.empty()) return dialect.is_json ? "JSON lines" : "typed columns";
  std::string words = "separator ";
  words += dialect.separator == "\t"         ? "tab"
           : dialect.separator == blank_runs ? "spaces"
                                             : shown(dialect.separator);
  if (dialect.decimal_mark == ',') words += ", decimal commas";
  words += dialect.header.empty() ? ", no header" : ", a header";
  if (dialect.data_line > (dialect.header.empty() ? 1 : 2)) {
    words += fmt::format(", rows from line {}", dialect.data_line);
  }
  return words;
}

std::string role_words(const Dialect& dialect, Layout layout) {
  const auto in = [&](size_t column) { return " in " + column_words(dialect, column); };
  if (layout == Layout::adjacency) return "each row is a user, then that user's items";
  if (layout == Layout::matrix) {
    return fmt::format("each row is a user{}; items in columns {} to {}",
                       dialect.user_column == no_column ? "" : ", named" + in(dialect.user_column),
                       dialect.item_column + 1, dialect.most_fields);
  }
  std::string words = "user" + in(dialect.user_column);
  words += layout == Layout::blocks ? ", item above each block"
           : dialect.has_lists      ? ", lists of items" + in(dialect.item_column)
                                    : ", item" + in(dialect.item_column);
  words += dialect.rating_column == no_column ? ", no rating column"
                                              : ", rating" + in(dialect.rating_column);
  if (dialect.time_column == no_column) return words;
  return fmt::format("{}, time{} as {}", words, in(dialect.time_column),
                     dialect.time_format.name());
}

std::string example_words(const Dialect& dialect, Layout layout) {
  const auto& row = dialect.first_row;
  std::string words;
  for (const auto& [role, column] :
       {std::pair("user", dialect.user_column),
        std::pair("item", layout == Layout::blocks ? row.size() - 1 : dialect.item_column),
        std::pair("rating", dialect.rating_column), std::pair("time", dialect.time_column)}) {
    if (column >= row.size()) continue;
    std::string_view cell = row[column];
    if (dialect.has_lists && column != dialect.user_column) {
      const auto entries =
          column == dialect.item_column ? list_entries(cell, dialect.list_mark) : list_values(cell);
      if (!entries.empty()) cell = entries[0];
    }
    words += fmt::format("{}{} {}", words.empty() ? "" : ", ", role, shown(cell));
  }
  return words;
}

}  // namespace

Description describe(const Dialect& dialect, const ReadOptions& options) {
  const size_t unused = dialect.unused_time_column;
  return {syntax_words(dialect) + "; " + role_words(dialect, options.layout),
          example_words(dialect, options.layout),
          unused == no_column ? "" : column_words(dialect, unused)};
}

}  // namespace ratesynth::input
