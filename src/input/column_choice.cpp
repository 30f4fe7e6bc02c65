// Finds the user, item, rating and time among a table's columns, whatever its format.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <iterator>

#include "input/column_names.hpp"
#include "input/line_error.hpp"
#include "input/numbers.hpp"
#include "input/reading_steps.hpp"
#include "input/sample.hpp"

namespace ratesynth::input {
namespace {

using Cells = std::vector<std::string_view>;

template <class Split>
Cells entries_of(const Cells& lists, Split split) {
  Cells entries;
  for (const std::string_view list : lists)
    std::ranges::copy(split(list), std::back_inserter(entries));
  return entries;
}

/// The columns with the strongest claim to a role.
std::vector<size_t> claimants(const std::vector<std::string>& names, Role role) {
  std::vector<size_t> columns;
  int strongest = 0;
  for (size_t column = 0; column < names.size(); ++column) {
    const Meaning meaning = meaning_of(names[column]);
    if (meaning.role != role || meaning.strength < strongest) continue;
    if (meaning.strength > strongest) columns.clear();
    strongest = meaning.strength;
    columns.push_back(column);
  }
  return columns;
}

void map_by_names(int64_t line, const ReadOptions& options, Dialect& dialect) {
  const auto& names = dialect.header;
  auto users = claimants(names, Role::user);
  auto items = claimants(names, Role::item);
  auto ratings = claimants(names, Role::rating);
  const auto unknown = claimants(names, Role::unknown);
  const auto refuse = [&](std::string_view what, std::string_view hint) {
    return LineError(line, fmt::format("cannot tell {} from the header {}; {}", what,
                                       shown(fmt::to_string(fmt::join(names, ","))), hint));
  };
  const std::string header_hint =
      dialect.separator.empty()
          ? ""
          : ", or pass " + option("header", "no") + " if this row is a rating";
  // One unknown name is no puzzle when the usual order puts it in the missing role.
  const std::vector<size_t> first{0};
  const std::vector<size_t> second{1};
  if (users.empty() && unknown == first && items == second) {
    users = first;
  } else if (items.empty() && unknown == second && users == first) {
    items = second;
  } else if (options.header == true && unknown.size() == names.size() && names.size() <= 3) {
    users = first;
    items = second;
    if (names.size() == 3) ratings = {2};
  }
  if (users.size() != 1 || items.size() != 1) {
    throw refuse("the user and item columns",
                 items.empty() && unknown.size() > 1 && !dialect.separator.empty()
                     ? layout_hint()
                     : columns_hint() + header_hint);
  }
  dialect.user_column = users[0];
  dialect.item_column = items[0];
  std::erase(ratings, dialect.time_column);
  if (ratings.size() == 1) {
    dialect.rating_column = ratings[0];
  } else if (options.needs_ratings() && (!ratings.empty() || !unknown.empty())) {
    throw refuse(fmt::format("the rating column, which {} needs,", options.rating_option()),
                 "pass " + option("columns", "USER,ITEM,RATING"));
  }
}

void map_as_told(const std::vector<std::string>& wanted, int64_t line, Dialect& dialect) {
  const size_t width = std::max(dialect.header.size(), dialect.usual_fields);
  dialect.user_column = find_column("columns", wanted[0], dialect.header, width, line);
  dialect.item_column = find_column("columns", wanted[1], dialect.header, width, line);
  if (wanted.size() > 2)
    dialect.rating_column = find_column("columns", wanted[2], dialect.header, width, line);
  if (dialect.user_column == dialect.item_column || dialect.user_column == dialect.rating_column ||
      dialect.item_column == dialect.rating_column) {
    throw LineError(line, option("columns") + " names one column twice");
  }
}

std::vector<std::string_view> time_cells(Records rows, size_t column, const Dialect& dialect) {
  const std::vector<std::string_view> cells = cells_in(rows, column);
  return dialect.has_lists ? entries_of(cells, list_values) : cells;
}

/// The columns that may give the times: by name, or else by their look.
std::vector<size_t> time_candidates(Records rows, const Dialect& dialect) {
  std::vector<size_t> columns = claimants(dialect.header, Role::time);
  const auto is_taken = [&](size_t column) {
    return column == dialect.user_column || column == dialect.item_column ||
           column == dialect.rating_column;
  };
  if (dialect.time_column != no_column) {
    if (!is_taken(dialect.time_column)) return {dialect.time_column};
    throw Error(fmt::format("{} names the column of the user, the item or the rating; see {}",
                            option("time_column"), option("columns")));
  }
  std::erase_if(columns, is_taken);
  if (!columns.empty()) return columns;
  for (size_t column = 0; column < dialect.most_fields; ++column) {
    // Under a name that says nothing of time, a large number is more likely an id.
    const bool may_count = column >= dialect.header.size() || is_numeral(dialect.header[column]) ||
                           hints_at_time(dialect.header[column]);
    if (is_taken(column)) continue;
    const auto times =
        std::ranges::count_if(time_cells(rows, column, dialect), may_count ? is_time : is_date);
    if (2 * times > std::ssize(rows)) columns.push_back(column);
  }
  return columns;
}

void map_times(Records rows, int64_t line, const ReadOptions& options, Dialect& dialect) {
  std::vector<size_t> columns;
  if (options.time_column != "none") columns = time_candidates(rows, dialect);
  if (!options.timeline.times && !columns.empty()) dialect.unused_time_column = columns[0];
  if (!options.timeline.order) return;
  if (columns.empty()) {
    // The rows of blocks are in the order of the items.
    if (!options.timeline.times && options.layout != Layout::blocks) return;
    throw LineError(
        line, fmt::format("{} needs times, but no column has their name or look; name it with {}",
                          order_option(options.timeline), option("time_column")));
  }
  if (columns.size() > 1) {
    throw LineError(line, fmt::format("columns {} and {} could both give the times; choose with {}",
                                      columns[0] + 1, columns[1] + 1, option("time_column")));
  }
  dialect.time_column = columns[0];
  const std::vector<std::string_view> cells = time_cells(rows, columns[0], dialect);
  dialect.time_format = options.time_format.empty()
                            ? TimeFormat(cells, rows.empty() ? line : rows[0].line)
                            : TimeFormat(options.time_format);
}

/// Whether the items' cells are lists, as their brackets, their name or their numbers show.
bool holds_lists(Cells cells, std::string_view name) {
  std::erase_if(cells, is_not_available);
  if (cells.empty()) return meaning_of(name).names_list;
  const Cells entries = entries_of(cells, [](auto cell) { return list_entries(cell); });
  const bool has_several = entries.size() > cells.size();
  if (std::ranges::all_of(cells, is_bracketed)) return has_several || cells[0].starts_with('[');
  if (meaning_of(name).names_list) return true;
  if (lower_case(name).ends_with('s') && has_several) {
    const auto has_mark = [](std::string_view cell) {
      return list_mark_of({&cell, 1}) != any_mark;
    };
    return std::ranges::all_of(entries, has_digit) ||
           2 * std::ranges::count_if(cells, has_mark) > std::ssize(cells);
  }
  return std::ranges::all_of(entries, is_numeral) &&
         std::ranges::any_of(cells, is_list_of_numerals);
}

void examine_ids(Records rows, int64_t line, Dialect& dialect) {
  const Cells users = cells_in(rows, dialect.user_column);
  if (!users.empty() && users[0].find(entry_end) != users[0].npos) {
    throw LineError(line, "the users come as lists; give a row for each user or each rating");
  }
  dialect.has_numeric_users = are_numeric_ids(users);
  Cells items = cells_in(rows, dialect.item_column);
  const size_t column = dialect.item_column;
  dialect.has_lists =
      holds_lists(items, column < dialect.header.size() ? dialect.header[column] : "");
  if (dialect.has_lists) {
    dialect.list_mark = list_mark_of(items);
    items = entries_of(items, [&](auto cell) { return list_entries(cell, dialect.list_mark); });
    if (!dialect.separator.empty()) check_listed_ids(items, line);
  }
  dialect.has_numeric_items = are_numeric_ids(items);
}

}  // namespace

std::string columns_hint() { return "name them with " + option("columns", "USER,ITEM[,RATING]"); }

std::string layout_hint() {
  return fmt::format(
      "pass {} if each row holds one user's ratings of all items, {} if it lists one user's items, "
      "or else {}",
      option("layout", "matrix"), option("layout", "adjacency"),
      option("columns", "USER,ITEM[,RATING]"));
}

size_t find_column(std::string_view option_name, const std::string& wanted,
                   const std::vector<std::string>& header, size_t field_count, int64_t line) {
  size_t position = 0;
  const char* end = wanted.data() + wanted.size();
  if (std::from_chars(wanted.data(), end, position).ptr == end) {
    if (position >= 1 && position <= field_count) return position - 1;
    throw LineError(line,
                    fmt::format("{} asks for column {}, but the columns are numbered from 1 to {}",
                                option(option_name), wanted, field_count));
  }
  const auto is_wanted = [lower = lower_case(wanted)](const std::string& written) {
    const std::string name = lower_case(written);
    return name == lower || name.starts_with(lower + ":") || name.ends_with("." + lower);
  };
  if (std::ranges::count(header, wanted) == 1) {
    return std::ranges::find(header, wanted) - header.begin();
  }
  const auto count = std::ranges::count_if(header, is_wanted);
  if (count == 1) return std::ranges::find_if(header, is_wanted) - header.begin();
  if (header.empty()) {
    throw LineError(
        line,
        fmt::format("{} names {}, but the file has no header; count the columns from 1 instead",
                    option(option_name), shown(wanted)));
  }
  throw LineError(line, fmt::format("{} names {}, but {} columns of the header {} have that name",
                                    option(option_name), shown(wanted), count,
                                    shown(fmt::to_string(fmt::join(header, ",")))));
}

void choose_columns(Records rows, int64_t line, const ReadOptions& options, Dialect& dialect) {
  if (!options.time_column.empty() && options.time_column != "none") {
    dialect.time_column =
        find_column("time_column", options.time_column, dialect.header, dialect.most_fields, line);
  }
  const bool has_names = !std::ranges::all_of(
      dialect.header, [](const std::string& name) { return name.empty() || is_numeral(name); });
  if (!options.columns.empty()) {
    map_as_told(options.columns, line, dialect);
  } else if (has_names || rows.empty()) {
    map_by_names(line, options, dialect);
  } else {
    choose_by_position(rows, options, dialect);
  }
  examine_ids(rows, line, dialect);
  map_times(rows, line, options, dialect);
  for (const size_t column :
       {dialect.user_column, dialect.item_column, dialect.rating_column, dialect.time_column}) {
    if (column != no_column) dialect.least_fields = std::max(dialect.least_fields, column + 1);
  }
  if (options.needs_ratings() && dialect.rating_column == no_column) {
    throw LineError(line, fmt::format("{} needs ratings, but there is no rating column",
                                      options.rating_option()));
  }
  if (!rows.empty()) dialect.first_row.assign(rows[0].fields.begin(), rows[0].fields.end());
}

}  // namespace ratesynth::input
