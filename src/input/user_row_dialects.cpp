// Finds the header and the columns of the two layouts that have a row for each user.

#include <fmt/format.h>

#include <set>

#include "input/column_names.hpp"
#include "input/line_error.hpp"
#include "input/numbers.hpp"
#include "input/sample.hpp"

namespace ratesynth::input {
namespace {

bool names_users(std::string_view name) {
  return meaning_of(name).role == Role::user || lower_case(name) == "id";
}

/// Whether the cells are 0, 1, 2... or 1, 2, 3..., as pandas heads columns that have no names.
bool counts_up(std::span<const std::string_view> cells) {
  const size_t first = !cells.empty() && cells[0] == "1" ? 1 : 0;
  for (size_t at = 0; at < cells.size(); ++at) {
    if (cells[at] != std::to_string(first + at)) return false;
  }
  return cells.size() >= 3;
}

bool is_matrix_header(const Record& first, Records below, const ReadOptions& options) {
  const auto is_rating = [&](std::string_view cell) {
    return is_number(cell) || is_not_available(cell) || cell == options.missing;
  };
  const size_t skipped = std::min<size_t>(options.skip_columns.value_or(0), first.filled());
  const auto cells = std::span(first.fields).first(first.filled()).subspan(skipped);
  if (names_users(first.fields[0])) return true;
  if (2 * std::ranges::count_if(cells, is_rating) < std::ssize(cells)) return true;
  if (skipped > 0 &&
      (first.fields[0].empty() || (!is_number(first.fields[0]) && mostly(below, 0, is_number)))) {
    return true;
  }
  const bool is_index_corner =
      first.fields[0].empty() && cells.size() == usual_field_count(below) &&
      std::set(cells.begin(), cells.end()).size() == cells.size() &&
      std::ranges::none_of(below, [](const Record& row) { return row.fields[0].empty(); });
  if (is_index_corner || counts_up(cells)) {
    throw LineError(first.line, "this row could hold the items' ids or one user's ratings; pass " +
                                    option("header", "yes") + " or " + option("header", "no"));
  }
  return false;
}

void check_item_names(const Dialect& dialect, int64_t line) {
  std::set<std::string_view> seen;
  for (size_t column = dialect.item_column; column < dialect.header.size(); ++column) {
    const std::string& name = dialect.header[column];
    if (name.empty() || !seen.insert(name).second) {
      throw LineError(line, fmt::format("the item id {} of column {} is empty or repeated; pass "
                                        "{} if this row holds ratings",
                                        shown(name), column + 1, option("header", "no")));
    }
  }
}

}  // namespace

size_t understand_adjacency(Records records, const ReadOptions& options, Dialect& dialect) {
  dialect.user_column = 0;
  dialect.item_column = 1;
  dialect.has_item_lists =
      std::ranges::all_of(records, [](const Record& row) { return row.filled() <= 2; }) &&
      std::ranges::any_of(records, [](const Record& row) {
        return row.filled() == 2 && list_entries(row.fields[1]).size() > 1;
      });
  const bool users_are_numbers = mostly(records.subspan(records.size() / 2), 0, is_number);
  size_t at = 0;
  for (; at < std::min(records.size(), most_leading_rows); ++at) {
    const Record& record = records[at];
    if (record.is_plain_comment()) continue;
    if (options.header.value_or(names_users(record.fields[0]))) {
      dialect.header.assign(record.fields.begin(), record.fields.end());
      return at + 1;
    }
    const bool is_title = users_are_numbers && !is_number(record.fields[0]) &&
                          (record.filled() == 1 || !is_number(record.fields[1]));
    if (!is_title || options.header == false) break;
  }
  return at;
}

size_t understand_matrix(Records records, const ReadOptions& options, Dialect& dialect) {
  const size_t usual = usual_field_count(records);
  const auto is_title = [&](const Record& record) {
    if (record.is_plain_comment()) return true;
    return !is_number(record.fields[0]) && !record.fields[0].empty() &&
           (record.fields.size() + 1 < usual ||
            (record.filled() == 1 && usual > 2 && options.skip_columns.value_or(0) == 0));
  };
  size_t leading = 0;
  while (leading + 1 < records.size() && is_title(records[leading])) ++leading;
  const Record& first = records[leading];
  const Records below = records.subspan(leading + 1);

  dialect.most_fields = usual;
  if (options.header ? *options.header : is_matrix_header(first, below, options)) {
    ++leading;
    dialect.header.assign(first.fields.begin(), first.fields.begin() + first.filled());
    // R's write.table gives its row names no heading.
    if (first.fields.size() + 1 == usual) dialect.header.insert(dialect.header.begin(), "");
    dialect.most_fields = dialect.header.size();
    if (dialect.header[0].empty() || names_users(dialect.header[0])) dialect.user_column = 0;
  }
  if (!options.columns.empty()) {
    dialect.user_column =
        find_column("columns", options.columns[0], dialect.header, usual, first.line);
  }
  const size_t after_user = dialect.user_column == no_column ? 0 : dialect.user_column + 1;
  dialect.item_column = std::max<size_t>(after_user, options.skip_columns.value_or(0));
  if (dialect.item_column >= dialect.most_fields) {
    throw LineError(first.line,
                    fmt::format("no item follows the first {} columns; check {} and {}",
                                dialect.item_column, option("skip_columns"), option("separator")));
  }
  check_item_names(dialect, first.line);
  dialect.usual_fields = usual;
  dialect.least_fields = dialect.most_fields;
  return leading;
}

}  // namespace ratesynth::input
