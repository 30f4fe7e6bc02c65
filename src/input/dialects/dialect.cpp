#include "input/dialects/dialect.hpp"

#include <fmt/ranges.h>

namespace ratesynth::input {
namespace {

std::string syntax_words(const Dialect& dialect) {
  if (dialect.separator.empty()) return dialect.is_json ? "JSON lines" : "typed columns";
  return fmt::format("separator {}{}, {} header",
                     dialect.separator == "\t"         ? "tab"
                     : dialect.separator == blank_runs ? "spaces"
                                                       : shown(dialect.separator),
                     dialect.decimal_mark == ',' ? ", decimal commas" : "",
                     dialect.header.empty() ? "no" : "a");
}

std::string role_words(const Dialect& dialect, Layout layout) {
  const auto in = [&](size_t column) { return " in " + dialect.words_for(column); };
  if (dialect.name_of(dialect.item_column) == table_item) return "ids" + in(dialect.user_column);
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

std::string unused_words(const Dialect& dialect, Layout layout) {
  constexpr size_t most_listed = 20;
  std::vector<std::string> words;
  if (layout == Layout::matrix || layout == Layout::adjacency) return {};
  for (size_t column = 0; column < dialect.width() && words.size() <= most_listed; ++column) {
    const bool is_unnamed = !dialect.header.empty() && dialect.name_of(column).empty();
    if (!is_unnamed && !dialect.holds_id_or_rating(column) && !dialect.keeps(column) &&
        column != dialect.time_column && column != dialect.unused_time_column)
      words.push_back(words.size() < most_listed ? dialect.words_for(column) : "more");
  }
  return fmt::to_string(fmt::join(words, ", "));
}

}  // namespace

std::string_view Dialect::name_of(size_t column) const {
  if (column < most_fields) return column < header.size() ? header[column] : std::string_view();
  return column < width() ? constants[column - most_fields].name : std::string_view();
}

std::string_view Dialect::cell(const Record& record, size_t column) const {
  if (column < most_fields) return column < record.fields.size() ? record.fields[column] : "";
  return column < width() ? constants[column - most_fields].value : std::string_view();
}

std::string Dialect::words_for(size_t column) const {
  const std::string_view name = name_of(column);
  return fmt::format("column {}{}", column + 1, name.empty() ? "" : " " + shown(name));
}

std::vector<size_t> Dialect::stored_columns() const {
  std::vector<size_t> columns{user_column, item_column, rating_column, time_column};
  columns.insert(columns.end(), kept_columns.begin(), kept_columns.end());
  std::erase_if(columns, [&](size_t column) { return column >= most_fields; });
  return columns;
}

Description describe(const std::string& name, const Dialect& dialect, Layout layout) {
  const size_t unused = dialect.unused_time_column;
  return {fmt::format("{}: {}; {}", name, syntax_words(dialect), role_words(dialect, layout)),
          dialect.example,
          unused == no_column ? "" : dialect.words_for(unused),
          unused_words(dialect, layout),
          std::string(dialect.name_of(dialect.user_column)),
          std::string(dialect.name_of(dialect.item_column))};
}

}  // namespace ratesynth::input
