// Takes columns without names for user, item and rating, unless their cells say otherwise.

#include <fmt/format.h>

#include <cmath>
#include <map>

#include <tuple>
#include "input/line_error.hpp"
#include "input/numbers.hpp"
#include "input/sample.hpp"

namespace ratesynth::input {
namespace {

bool is_small_number(std::string_view cell) {
  const auto [with_point, with_comma] = readings_of(cell);
  return std::abs(with_point.value_or(with_comma.value_or(INFINITY))) <= 10;
}

/// Whether a column gives each item one large number, as its category or its year would.
bool describes_items(Records rows, size_t item_column, size_t width) {
  const size_t column = item_column + 1;
  const auto is_large = [](std::string_view cell) { return is_numeral(cell) && cell.size() > 3; };
  if (!mostly(rows, column, is_large)) return false;
  std::map<std::string_view, std::string_view> values;
  for (const Record& row : rows) {
    if (column >= row.fields.size()) continue;
    const std::string_view value = row.fields[column];
    if (values.emplace(row.fields[item_column], value).first->second != value) return false;
  }
  return values.size() < rows.size() || width > 4;
}

/// Whether a column rises as the Unix times of a log do, where ids would repeat or jump about.
bool holds_log_times(Records rows, size_t column) {
  constexpr double year_2000 = 946'684'800;
  constexpr double year_2040 = 2'208'988'800;
  const auto cells = cells_in(rows, column);
  double before = 0;
  size_t rises = 0;
  for (const std::string_view cell : cells) {
    double seconds = plain_number(cell).value_or(0);
    if (cell.size() == 13 && is_numeral(cell)) seconds /= 1000;
    if (seconds < std::max(before, year_2000) || seconds > year_2040) return false;
    rises += seconds > before ? 1 : 0;
    before = seconds;
  }
  return cells.size() >= 3 && 2 * rises > cells.size();
}

/// A spreadsheet keeps the empty columns on both sides of its table.
std::pair<size_t, size_t> filled_columns(Records rows, size_t usual_fields) {
  size_t begin = no_column;
  size_t end = 0;
  for (const Record& row : rows) {
    if (row.fields.size() != usual_fields) continue;
    begin = std::min<size_t>(
        begin, std::ranges::find_if_not(row.fields, &std::string_view::empty) - row.fields.begin());
    end = std::max(end, row.filled());
  }
  begin = std::min(begin, usual_fields - 2);
  return {begin, std::max(end, begin + 2)};
}

/// Throws if the first two of these columns are something other than a user and an item.
void check_id_columns(Records rows, size_t begin, size_t end, const Dialect& dialect) {
  const size_t width = end - begin;
  const auto refuse = [&](const std::string& cause) { throw LineError(rows[0].line, cause); };
  for (const size_t column : {begin, begin + 1}) {
    if (mostly(rows, column, is_date) ||
        (column == begin && width > 2 && holds_log_times(rows, column))) {
      refuse(fmt::format("column {} holds dates, so the columns are not user, item and rating; {}",
                         column + 1, columns_hint()));
    }
  }
  if (mostly(rows, begin + 1, is_list_of_numerals)) {
    refuse(fmt::format(
        "column {} holds lists of items; pass {}", begin + 2,
        width == 2 ? option("layout", "adjacency") : option("columns", "USER,ITEMS[,RATINGS]")));
  }
  bool has_times = false;
  bool is_all_numbers = true;
  for (size_t column = begin + 1; column < end; ++column) {
    has_times |=
        column > begin + 1 && (column == dialect.time_column || mostly(rows, column, is_time));
    is_all_numbers &= mostly(rows, column, [](std::string_view cell) {
      return is_not_available(cell) || is_number(cell);
    });
  }
  const bool is_numbered = has_row_numbers(rows) && (rows.size() >= 5 || rows[0].fields[0] == "0");
  if (!has_times && is_all_numbers && (width > 4 || (width == 4 && is_numbered))) {
    refuse(fmt::format("{} columns of numbers and no header; {}", end, layout_hint()));
  }
  // Users with one row each may count up too, but then a rating or a time follows the item.
  if (is_numbered && width > 2 &&
      (width > 4 || !(mostly(rows, 2, is_small_number) || mostly(rows, 2, is_time) ||
                      dialect.time_column == 2))) {
    refuse("column 1 may only number the rows, so the columns are unclear; " + columns_hint());
  }
}

}  // namespace

void choose_by_position(Records rows, const ReadOptions& options, Dialect& dialect) {
  size_t rating = 1;
  size_t end = dialect.usual_fields;
  dialect.user_column = 0;
  if (options.layout != Layout::blocks) {
    size_t begin = 0;
    std::tie(begin, end) = filled_columns(rows, dialect.usual_fields);
    // The heading that pandas gives to its index.
    if (end > 2 && !dialect.header.empty() && dialect.header[0].empty())
      begin = std::max<size_t>(begin, 1);
    check_id_columns(rows, begin, end, dialect);
    dialect.user_column = begin;
    dialect.item_column = begin + 1;
    rating = begin + 2;
  }
  dialect.least_fields = end;
  if (rating >= end) return;
  const bool is_times = rating == dialect.time_column || mostly(rows, rating, is_time);
  if (!is_times && (rating == 1 || !describes_items(rows, rating - 1, end - dialect.user_column))) {
    dialect.rating_column = rating;
  } else if (options.needs_ratings()) {
    throw LineError(rows[0].line,
                    fmt::format("column {} holds {}, not ratings; name the rating column with {}",
                                rating + 1, is_times ? "times" : "one number for each item",
                                option("columns", "USER,ITEM,RATING")));
  }
}

}  // namespace ratesynth::input
