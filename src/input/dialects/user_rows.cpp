// Finds the header and the columns of the two layouts that have a row for each user.

#include <set>

#include "input/columns/choice.hpp"

namespace ratesynth::input {
namespace {

bool names_users(std::string_view name) {
  return meaning_of(name).role == Role::user || lower_case(name) == "id";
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
  if (is_index_corner || (cells.size() >= 3 && counts_up(cells))) {
    fail_at(first.line, "this row could hold the items' ids or one user's ratings; pass {} or {}",
            option("header", "yes"), option("header", "no"));
  }
  return false;
}

void check_item_names(const Dialect& dialect, int64_t line) {
  std::set<std::string_view> seen;
  for (size_t column = dialect.item_column; column < dialect.header.size(); ++column) {
    const std::string& name = dialect.header[column];
    if (name.empty() || !seen.insert(name).second) {
      fail_at(line,
              "the item id {} of column {} is empty or repeated; pass "
              "{} if this row holds ratings",
              shown(name), column + 1, option("header", "no"));
    }
  }
}

size_t find_adjacency_top(Records records, const ReadOptions& options, Dialect& dialect) {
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
                          !is_not_available(record.fields[0]) &&
                          (record.filled() == 1 || !is_number(record.fields[1]));
    if (!is_title || options.header == false) break;
  }
  return at;
}

struct ListedRow {
  std::string_view user;
  Texts items;
};

/// What else rows that pass for a user and its items look like, if anything.
const char* doubt_about(const std::vector<ListedRow>& rows) {
  if (rows.size() < 3) return nullptr;
  const auto all = [&](auto test) { return std::ranges::all_of(rows, test); };
  Texts users;
  std::ranges::transform(rows, std::back_inserter(users), &ListedRow::user);
  if (!counts_up(users) &&
      all([](auto& row) { return row.user == std::to_string(row.items.size()); })) {
    return "each row starts with a count of its entries";
  }
  const size_t first_size = rows[0].items.size();
  const bool has_one_size = all([&](auto& row) { return row.items.size() == first_size; });
  if (!has_one_size && all([](auto& row) {
        return !row.items.empty() && row.items[0] == std::to_string(row.items.size() - 1);
      })) {
    return "a count of the entries follows each user";
  }
  if (has_one_size && (first_size == 2 || first_size == 3) &&
      std::set(users.begin(), users.end()).size() < users.size()) {
    return "these look like rows of a user, an item and a rating or a time";
  }
  const auto alternates = [](const ListedRow& row) {
    for (size_t at = 1; at < row.items.size(); at += 2) {
      if (row.items[at].size() > 1 && row.items[at] != "10") return false;
    }
    return row.items.size() % 2 == 0;
  };
  if (all(alternates) &&
      !all([](auto& row) { return row.items.empty() || row.items[0].size() == 1; })) {
    return "every second entry looks like a rating";
  }
  return nullptr;
}

}  // namespace

size_t understand_adjacency(Records records, const ReadOptions& options, Dialect& dialect) {
  const size_t leading = find_adjacency_top(records, options, dialect);
  const Records rows = records.subspan(leading);
  dialect.user_column = 0;
  dialect.item_column = 1;
  dialect.has_lists =
      std::ranges::all_of(rows, [](const Record& row) { return row.filled() <= 2; }) &&
      std::ranges::any_of(rows, [](const Record& row) {
        return row.filled() == 2 && list_entries(row.fields[1]).size() > 1;
      });
  for (const std::string& name : dialect.header) {
    const Role role = meaning_of(name).role;
    if (role != Role::rating && role != Role::time) continue;
    fail_at(records[leading - 1].line, "the column {} holds no items; leave out {}", shown(name),
            option("layout"));
  }
  if (rows.empty()) return leading;

  std::vector<ListedRow> lists;
  Texts items;
  for (const Record& row : rows) {
    if (row.is_plain_comment()) continue;
    lists.push_back({row.fields[0], adjacent_items(row, dialect)});
    std::ranges::copy(lists.back().items, std::back_inserter(items));
  }
  at_line(rows[0].line, [&] { check_listed_ids(items); });
  if (const char* doubt = doubt_about(lists)) {
    fail_at(rows[0].line, "{}, but {} reads only a user and that user's items", doubt,
            option("layout", "adjacency"));
  }
  dialect.has_numeric_users = are_numeric_ids(sample_of(rows, dialect).cells(0));
  dialect.has_numeric_items = are_numeric_ids(items);
  dialect.example = example_of(sample_of(rows, dialect), dialect);
  return leading;
}

Texts adjacent_items(const Record& row, const Dialect& dialect) {
  if (dialect.has_lists && row.filled() == 2) return list_entries(row.fields[1]);
  Texts items(row.fields.begin() + 1, row.fields.end());
  std::erase(items, "");
  return items;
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
  if (!options.columns.empty())
    dialect.user_column =
        at_line(first.line, [&] { return find_column("columns", options.columns[0], dialect); });
  const size_t after_user = dialect.user_column == no_column ? 0 : dialect.user_column + 1;
  dialect.item_column = std::max<size_t>(after_user, options.skip_columns.value_or(0));
  if (dialect.item_column >= dialect.most_fields) {
    fail_at(first.line, "no item follows the first {} columns; check {} and {}",
            dialect.item_column, option("skip_columns"), option("separator"));
  }
  check_item_names(dialect, first.line);
  dialect.has_numeric_users =
      are_numeric_ids(sample_of(records.subspan(leading), dialect).cells(dialect.user_column));
  dialect.usual_fields = usual;
  dialect.least_fields = dialect.most_fields;
  return leading;
}

}  // namespace ratesynth::input
