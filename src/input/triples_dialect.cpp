// Finds the header and the user, item and rating columns of a file with a row for each rating.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "input/column_names.hpp"
#include "input/line_error.hpp"
#include "input/numbers.hpp"
#include "input/sample.hpp"

namespace ratesynth::input {
namespace {

const std::string any_columns = option("columns", "USER,ITEM[,RATING]");
const std::string rated_columns = option("columns", "USER,ITEM,RATING");
const std::string columns_hint = "name them with " + any_columns;
const std::string header_hint =
    columns_hint + ", or pass " + option("header", "no") + " if this row is a rating";
const std::string layout_hint = fmt::format(
    "pass {} if each row holds one user's ratings of all items, {} if it lists one user's items, "
    "or else {}",
    option("layout", "matrix"), option("layout", "adjacency"), any_columns);

bool has_role(const Record& record, Role role) {
  return std::ranges::any_of(record.fields,
                             [&](std::string_view name) { return meaning_of(name).role == role; });
}

bool has_number(const Record& record) { return std::ranges::any_of(record.fields, is_number); }

/// Whether a row has words in every column where the rows below it have numbers.
bool has_words_over_numbers(const Record& record, Records below) {
  bool found = false;
  for (size_t column = 0; column < record.fields.size(); ++column) {
    if (!mostly(below, column, is_number)) continue;
    if (is_number(record.fields[column])) return false;
    found |= !is_not_available(record.fields[column]);
  }
  return found;
}

/// Whether a row near the top is plainly neither the header nor a row of ratings.
bool is_title(const Record& record, Records below) {
  if (record.is_plain_comment()) return true;
  if (below.empty()) return false;
  const size_t usual = usual_field_count(below);
  if (record.filled() == 1) return usual > 1 && !is_number(record.fields[0]);
  const bool has_words = has_words_over_numbers(record, below);
  if (record.has_comment_mark()) return has_words || record.fields.size() != usual;
  return record.fields.size() != usual && has_words;
}

struct Top {
  const Record* header = nullptr;
  size_t leading = 0;
};

/// Looks for a header of known names under whatever may stand above it.
Top find_known_header(Records records, const ReadOptions& options) {
  const size_t usual = usual_field_count(records);
  Top top;
  int full_rows = 0;
  for (size_t at = 0; at < std::min(records.size(), most_leading_rows); ++at) {
    const Record& record = records[at];
    const bool is_full = record.filled() == usual && !record.has_comment_mark();
    if (is_known_header(record, options)) {
      if (top.header == nullptr || !record.has_comment_mark()) top = {&record, at + 1};
      // Otherwise it may be a title such as "User, movie and rating".
      if (is_full) break;
    } else if (!is_title(record, records.subspan(at + 1))) {
      const bool is_data = is_full && (has_number(record) || ++full_rows > 1);
      if (is_data || top.header != nullptr) break;
    }
  }
  return top;
}

Top find_top(Records records, const ReadOptions& options) {
  if (options.header != false) {
    if (const Top top = find_known_header(records, options); top.header != nullptr) return top;
  }
  const size_t searched = std::min(records.size(), most_leading_rows);
  size_t at = 0;
  while (at + 1 < searched && is_title(records[at], records.subspan(at + 1))) ++at;
  const Record& first = records[at];
  const Records below = records.subspan(at + 1);
  // A matrix has numbers in its header, after the name of its user column.
  const bool has_known_name =
      has_number(first)
          ? meaning_of(first.fields[0]).role == Role::user && mostly(below, 0, is_number)
          : has_role(first, Role::user) || has_role(first, Role::rating);
  if (options.header.value_or(has_known_name || has_words_over_numbers(first, below))) {
    return {&first, at + 1};
  }
  // The first row of a Matrix Market file gives its size.
  return {nullptr, records.front().text.starts_with("%%MatrixMarket") ? at + 1 : at};
}

/// Whether the first column numbers the rows, as pandas and R do.
bool has_row_numbers(Records rows) {
  for (size_t at = 1; at < rows.size(); ++at) {
    const auto before = plain_number(rows[at - 1].fields[0]);
    if (!before || plain_number(rows[at].fields[0]) != *before + 1) return false;
  }
  return rows.size() > 1;
}

std::vector<std::string> names_of(const Record& header, Records rows) {
  std::vector<std::string> names(header.fields.begin(), header.fields.end());
  if (names.size() > usual_field_count(rows) && (names[0] == "#" || names[0] == "%")) {
    names.erase(names.begin());
  }
  // R's write.table gives its row names no heading.
  if (names.size() + 1 == usual_field_count(rows) && rows[0].filled() > names.size() &&
      (has_row_numbers(rows) || (rows[0].text.starts_with('"') && header.text.starts_with('"')))) {
    names.insert(names.begin(), "");
  }
  return names;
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

void map_by_names(const Record& header, const ReadOptions& options, Dialect& dialect) {
  const auto& names = dialect.header;
  auto users = claimants(names, Role::user);
  auto items = claimants(names, Role::item);
  auto ratings = claimants(names, Role::rating);
  const auto unknown = claimants(names, Role::unknown);
  const auto refuse = [&](std::string_view what, std::string_view hint) {
    return LineError(header.line, fmt::format("cannot tell {} from the header {}; {}", what,
                                              shown(fmt::to_string(fmt::join(names, ","))), hint));
  };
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
                 items.empty() && unknown.size() > 1 ? layout_hint : header_hint);
  }
  dialect.user_column = users[0];
  dialect.item_column = items[0];
  std::erase(ratings, dialect.time_column);
  if (ratings.size() == 1) {
    dialect.rating_column = ratings[0];
  } else if (options.needs_ratings() && (!ratings.empty() || !unknown.empty())) {
    throw refuse(fmt::format("the rating column, which {} needs,", options.rating_option()),
                 "pass " + rated_columns);
  }
}

void map_by_position(Records rows, const ReadOptions& options, Dialect& dialect) {
  // A spreadsheet keeps the empty columns on both sides of its table.
  size_t begin = no_column;
  size_t end = 0;
  for (const Record& row : rows) {
    if (row.fields.size() != dialect.usual_fields) continue;
    begin = std::min<size_t>(
        begin, std::ranges::find_if_not(row.fields, &std::string_view::empty) - row.fields.begin());
    end = std::max(end, row.filled());
  }
  begin = std::min(begin, dialect.usual_fields - 2);
  const size_t width = end - begin;
  const int64_t line = rows[0].line;
  const auto holds_times = [&](size_t column) {
    return column == dialect.time_column || mostly(rows, column, is_time);
  };
  bool has_times = false;
  bool is_all_numbers = true;
  for (size_t column = begin + 1; column < end; ++column) {
    has_times |= column > begin + 1 && holds_times(column);
    is_all_numbers &= mostly(rows, column, [](std::string_view cell) {
      return is_not_available(cell) || is_number(cell);
    });
  }
  const bool is_numbered =
      width == 4 && has_row_numbers(rows) && (rows.size() >= 5 || rows[0].fields[0] == "0");
  if (!has_times && is_all_numbers && (width > 4 || is_numbered)) {
    throw LineError(line, fmt::format("{} columns of numbers and no header; {}", end, layout_hint));
  }
  dialect.user_column = begin;
  dialect.item_column = begin + 1;
  dialect.least_fields = end;
  if (mostly(rows, begin + 1, is_date)) {
    throw LineError(
        line, fmt::format("column {} holds dates, so the columns are not user, item and rating; {}",
                          begin + 2, columns_hint));
  }
  if (width < 3) return;
  if (!holds_times(begin + 2)) {
    dialect.rating_column = begin + 2;
  } else if (options.needs_ratings()) {
    throw LineError(
        line, fmt::format("column {} holds times, not ratings; name the rating column with {}",
                          begin + 3, rated_columns));
  }
}

bool is_list_of_numerals(std::string_view cell) {
  const auto entries = list_entries(cell);
  return entries.size() > 1 && !is_number(cell) && std::ranges::all_of(entries, is_number);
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
    const std::string name = lower_case(dialect.header.empty() ? "time" : dialect.header[column]);
    const bool may_count = name.find("time") != name.npos || name.find("date") != name.npos ||
                           name.ends_with("_at") || name.ends_with("_ts") || is_number(name);
    if (!is_taken(column) && mostly(rows, column, may_count ? is_time : is_date)) {
      columns.push_back(column);
    }
  }
  return columns;
}

void map_times(Records rows, int64_t line, const ReadOptions& options, Dialect& dialect) {
  const std::vector<size_t> columns = time_candidates(rows, dialect);
  if (!options.timeline.times) {
    if (!columns.empty()) dialect.unused_time_column = columns[0];
    return;
  }
  if (columns.empty()) {
    throw LineError(line,
                    fmt::format("{} needs times, but no column has their name or look; name "
                                "it with {}, or pass {} for the order of the rows",
                                option("keep_times"), option("time_column"), option("keep_order")));
  }
  if (columns.size() > 1) {
    throw LineError(line, fmt::format("columns {} and {} could both give the times; choose with {}",
                                      columns[0] + 1, columns[1] + 1, option("time_column")));
  }
  dialect.time_column = columns[0];
  std::vector<std::string_view> cells;
  for (const Record& row : rows) {
    if (columns[0] < row.fields.size()) cells.push_back(row.fields[columns[0]]);
  }
  dialect.time_format = options.time_format.empty()
                            ? TimeFormat(cells, rows.empty() ? line : rows[0].line)
                            : TimeFormat(options.time_format);
}

}  // namespace

bool is_known_header(const Record& record, const ReadOptions& options) {
  if (record.fields.size() < 2 || has_number(record)) return false;
  const auto is_named = [&](const std::string& wanted) {
    return std::ranges::any_of(record.fields, [&](std::string_view name) {
      return lower_case(name) == lower_case(wanted);
    });
  };
  return (!options.columns.empty() && std::ranges::all_of(options.columns, is_named)) ||
         (has_role(record, Role::user) && has_role(record, Role::item));
}

size_t understand_triples(Records records, const ReadOptions& options, Dialect& dialect) {
  const auto [header, leading] = find_top(records, options);
  const Records rows = records.subspan(leading);
  if (header == nullptr && rows.empty()) throw Error("the file has no rows");
  const int64_t line = header != nullptr ? header->line : rows[0].line;
  if (header != nullptr) dialect.header = names_of(*header, rows);
  dialect.usual_fields = rows.empty() ? dialect.header.size() : usual_field_count(rows);
  dialect.most_fields = header != nullptr ? dialect.header.size() : dialect.usual_fields;
  if (dialect.most_fields < 2) {
    throw LineError(line, fmt::format("{} is not a user and an item; name what separates them with "
                                      "{}, or pass {} if each row lists one user's items",
                                      shown((header != nullptr ? *header : rows[0]).fields[0]),
                                      option("separator"), option("layout", "adjacency")));
  }

  if (options.columns.empty() && dialect.most_fields == 2 && mostly(rows, 1, is_list_of_numerals)) {
    throw LineError(rows[0].line,
                    "column 2 holds lists of items; pass " + option("layout", "adjacency"));
  }
  if (!options.time_column.empty()) {
    dialect.time_column =
        find_column("time_column", options.time_column, dialect.header, dialect.most_fields, line);
  }
  if (!options.columns.empty()) {
    map_as_told(options.columns, line, dialect);
  } else if (header != nullptr) {
    map_by_names(*header, options, dialect);
  } else {
    map_by_position(rows, options, dialect);
  }
  map_times(rows, line, options, dialect);
  for (const size_t column :
       {dialect.user_column, dialect.item_column, dialect.rating_column, dialect.time_column}) {
    if (column != no_column) dialect.least_fields = std::max(dialect.least_fields, column + 1);
  }
  // Between runs of spaces, a missing field would shift the rest unseen.
  if (dialect.separator == blank_runs) {
    dialect.least_fields = std::max(dialect.least_fields, dialect.most_fields);
  }
  if (options.needs_ratings() && dialect.rating_column == no_column) {
    throw LineError(line, fmt::format("{} needs ratings, but there is no rating column",
                                      options.rating_option()));
  }
  return leading;
}

}  // namespace ratesynth::input
