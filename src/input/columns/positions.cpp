// Takes columns without names for user, item and rating, unless their cells say otherwise.

#include <cmath>

#include "input/columns/choice.hpp"

namespace ratesynth::input {
namespace {

bool is_small_number(std::string_view cell) {
  return std::abs(readings_of(cell).either().value_or(INFINITY)) <= 10;
}

/// Whether a column gives each item one large number, as its category or its year would.
bool describes_items(const Texts& cells, const Texts& items, size_t width) {
  const auto is_large = [](std::string_view cell) { return is_numeral(cell) && cell.size() > 3; };
  return mostly(cells, is_large) && repeats_alike(items, cells) >= (width > 4 ? 0 : 1);
}

/// Whether a column rises as the Unix times of a log do, where ids would repeat or jump about.
bool holds_log_times(const Texts& cells) {
  constexpr double year_2000 = 946'684'800;
  constexpr double year_2040 = 2'208'988'800;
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
  begin = std::min(begin, std::max<size_t>(usual_fields, 2) - 2);
  return {begin, std::max(end, begin + 2)};
}

/// Throws if the first two of these columns are something other than a user and an item.
void check_id_columns(const Sample& sample, size_t begin, size_t end, const Dialect& dialect) {
  const Records rows = sample.rows;
  const size_t width = end - begin;
  const std::string hint = "name them with " + option("columns", "USER,ITEM[,RATING]");
  for (const size_t column : {begin, begin + 1}) {
    if (mostly(rows, column, is_date) ||
        (column == begin && width > 2 && holds_log_times(sample.cells(column))))
      fail("column {} holds dates, so the columns are not user, item and rating; {}", column + 1,
           hint);
  }
  if (mostly(rows, begin + 1, is_list_of_numerals)) {
    fail("column {} holds lists of items; pass {}", begin + 2,
         width == 2 ? option("layout", "adjacency") : option("columns", "USER,ITEMS[,RATINGS]"));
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
  if (!has_times && is_all_numbers && (width > 4 || (width == 4 && is_numbered)))
    fail("{} columns of numbers and no header; {}", end, layout_hint());
  // Users with one row each may count up too, but then a rating or a time follows the item.
  if (is_numbered && width > 2 &&
      (width > 4 ||
       !(mostly(rows, 2, is_small_number) || mostly(rows, 2, is_time) || dialect.time_column == 2)))
    fail("column 1 may only number the rows, so the columns are unclear; {}", hint);
}

}  // namespace

void choose_by_position(const Sample& sample, const ReadOptions& options, Dialect& dialect) {
  size_t rating = 1;
  size_t end = dialect.usual_fields;
  dialect.user_column = 0;
  dialect.item_column = dialect.most_fields;
  if (options.layout != Layout::blocks) {
    size_t begin = 0;
    std::tie(begin, end) = filled_columns(sample.rows, dialect.usual_fields);
    // The heading that pandas gives to its index.
    if (end > 2 && !dialect.header.empty() && dialect.header[0].empty())
      begin = std::max<size_t>(begin, 1);
    check_id_columns(sample, begin, end, dialect);
    dialect.user_column = begin;
    dialect.item_column = begin + 1;
    rating = begin + 2;
  }
  dialect.least_fields = std::min(end, dialect.most_fields);
  const Positions partitions = columns_called("rating", dialect);
  if (rating >= end && partitions.empty()) return;
  if (!partitions.empty()) rating = partitions[0];
  const Texts cells = sample.cells(rating);
  const bool is_times = rating == dialect.time_column || mostly(cells, is_time);
  if (!is_times && (rating == 1 || !describes_items(cells, sample.cells(dialect.item_column),
                                                    end - dialect.user_column))) {
    dialect.rating_column = rating;
  } else if (options.needs_ratings()) {
    fail("column {} holds {}, not ratings; name the rating column with {}", rating + 1,
         is_times ? "times" : "one number for each item", option("columns", "USER,ITEM,RATING"));
  }
}

}  // namespace ratesynth::input
