#include "input/columns/choice.hpp"

#include <map>
#include <numeric>
#include <set>

#include "ratesynth/core/text.hpp"

namespace ratesynth::input {
namespace {

/// A column as an option can name it in a shell.
std::string word_for(size_t column, const Dialect& dialect) {
  const std::string name(dialect.name_of(column));
  const bool is_simple = shell_quoted(name) == name && !contains(name, ",") && !is_numeral(name) &&
                         std::ranges::count(dialect.header, name) <= 1;
  return is_simple ? name : std::to_string(column + 1);
}

/// Whether the items' cells are lists, as their brackets, their name or their entries show.
bool holds_lists(Texts cells, std::string_view name) {
  std::erase_if(cells, is_not_available);
  if (cells.empty()) return meaning_of(name).names_list;
  const Texts entries = entries_of(cells, [](auto cell) { return list_entries(cell); });
  const bool has_several = entries.size() > cells.size();
  if (std::ranges::all_of(cells, [](auto cell) { return within_brackets(cell).has_value(); }))
    return has_several || !cells[0].starts_with('{');
  if (meaning_of(name).names_list) return true;
  const bool all_have_digits = std::ranges::all_of(entries, has_digit);
  if (lower_case(name).ends_with('s') && has_several)
    return all_have_digits ||
           mostly(cells, [](auto cell) { return list_mark_of({cell}) != any_mark; });
  if (std::ranges::all_of(entries, is_numeral))
    return std::ranges::any_of(cells, is_list_of_numerals);
  // An id may have a few parts, such as a postcode, but their number does not vary so.
  std::set<size_t> sizes;
  for (const std::string_view cell : cells) sizes.insert(list_entries(cell).size());
  return all_have_digits && sizes.size() > 1 && *sizes.rbegin() > 2;
}

/// Whether most entries of each user's lists have rows of their own as well.
bool repeats_rows(const Texts& users, const Texts& lists, const Texts& items) {
  std::set<std::pair<std::string_view, std::string_view>> pairs;
  for (size_t row = 0; row < users.size(); ++row) pairs.emplace(users[row], items[row]);
  int64_t lead = 0;
  for (size_t row = 0; row < users.size(); ++row) {
    for (const auto entry : list_entries(lists[row]))
      lead += pairs.contains({users[row], entry}) ? 1 : -1;
  }
  return lead >= 0;
}

/// A list beside a single item is a rival, whatever their names, unless it only repeats the rows.
Positions item_candidates(Positions columns, const Positions& users, const Sample& sample,
                          const Dialect& dialect) {
  Positions lists;
  std::erase_if(columns, [&](size_t column) {
    const std::string_view name = dialect.name_of(column);
    const bool is_list = meaning_of(name).role == Role::item &&
                         meaning_of(name).fit != Fit::loose &&
                         holds_lists(sample.cells(column), name);
    if (is_list) lists.push_back(column);
    return is_list;
  });
  Positions items = candidates_for(Role::item, columns, dialect);
  const bool has_pairs = users.size() == 1 && items.size() == 1;
  for (const size_t list : candidates_for(Role::item, lists, dialect)) {
    if (!has_pairs ||
        !repeats_rows(sample.cells(users[0]), sample.cells(list), sample.cells(items[0])))
      items.push_back(list);
  }
  return items;
}

void choose_by_name(const Sample& sample, const ReadOptions& options, Dialect& dialect) {
  Positions columns;
  Positions unknown;
  for (size_t column = 0; column < dialect.width(); ++column) {
    const Meaning meaning = meaning_of(dialect.name_of(column));
    const bool is_stored = column < dialect.most_fields;
    const bool is_needed = meaning.noun == "user" || meaning.noun == "item" ||
                           (options.needs_ratings() && meaning.role == Role::rating);
    if (column == dialect.time_column || (dialect.keeps(column) && !is_needed) ||
        (!is_stored && meaning.role <= Role::item && !meaning.is_surely_id()))
      continue;
    columns.push_back(column);
    if (meaning.role == Role::unknown && is_stored) unknown.push_back(column);
  }
  Positions users = candidates_for(Role::user, columns, dialect);
  Positions items = item_candidates(columns, users, sample, dialect);
  Positions ratings = candidates_for(Role::rating, columns, dialect);
  // One unknown name is no puzzle when the usual order puts it in the missing role.
  if (users.empty() && unknown == Positions{0} && items == Positions{1}) users.swap(unknown);
  if (items.empty() && unknown == Positions{1} && users == Positions{0}) items.swap(unknown);
  if (options.header == true && unknown.size() == dialect.most_fields && unknown.size() <= 3) {
    users = {0};
    items = {1};
    if (unknown.size() == 3) ratings = {2};
    unknown.clear();
  }

  const std::array roles{&users, &items, &ratings};
  const auto require_clear = [&](Positions& role, std::string_view noun, const std::string& hint) {
    // A `title` may be a review's, and then the item has a name that is not known.
    const bool is_loose =
        role.size() == 1 && meaning_of(dialect.name_of(role[0])).fit == Fit::loose;
    Positions rivals = role;
    for (const size_t column : unknown) {
      if (role.empty() || (is_loose && !hints_at_time(dialect.name_of(column))))
        rivals.push_back(column);
    }
    if (role.size() == 1 && rivals.size() == 1) return;
    const auto choose = [&](const std::string& word) {
      std::string words;
      for (const Positions* other : roles) {
        if (other == &ratings && other != &role && ratings.size() != 1) continue;
        words += other == &role   ? word
                 : other->empty() ? "NAME"
                                  : word_for(other->front(), dialect);
        words += ',';
      }
      return option("columns", words.substr(0, words.size() - 1));
    };
    fail("cannot tell the {} column; {}{}", noun, hint,
         listed_candidates(rivals, sample, dialect, choose));
  };
  std::string hint = "name the columns with " + option("columns", "USER,ITEM[,RATING]");
  if (!dialect.separator.empty() && (users.empty() || items.empty())) {
    hint =
        items.empty() && unknown.size() > 1
            ? layout_hint()
            : fmt::format("{}, or pass {} if this row is a rating", hint, option("header", "no"));
  }
  require_clear(users, "user", hint);
  require_clear(items, "item", hint);
  if (options.needs_ratings() && !(ratings.empty() && unknown.empty()))
    require_clear(ratings, "rating", options.rating_option() + " needs one");
  dialect.user_column = users[0];
  dialect.item_column = items[0];
  if (ratings.size() == 1) dialect.rating_column = ratings[0];
}

void choose_as_told(const std::vector<std::string>& wanted, Dialect& dialect) {
  const std::array roles{&dialect.user_column, &dialect.item_column, &dialect.rating_column};
  std::set<size_t> taken;
  for (size_t at = 0; at < wanted.size(); ++at) {
    *roles[at] = find_column("columns", wanted[at], dialect);
    if (!taken.insert(*roles[at]).second) fail("{} names one column twice", option("columns"));
  }
}

/// The one column of a list of items: by its name, or else the first.
void choose_only_items(Dialect& dialect) {
  Positions columns(dialect.most_fields);
  std::iota(columns.begin(), columns.end(), 0);
  columns = candidates_for(Role::item, columns, dialect);
  const bool has_id =
      !columns.empty() && meaning_of(dialect.name_of(columns[0])).fit >= Fit::strong;
  if (const Positions ids = columns_called("id", dialect); !has_id && !ids.empty()) columns = ids;
  if (columns.size() > 1)
    fail("{} and {} could both hold the items; keep one", dialect.words_for(columns[0]),
         dialect.words_for(columns[1]));
  dialect.user_column = dialect.item_column = columns.empty() ? 0 : columns[0];
}

void refuse_objects(std::string_view cell) {
  const std::string_view entry = trimmed(cell.substr(cell.starts_with('[') ? 1 : 0));
  if (entry.starts_with("{\"") || entry.starts_with("{'") || entry.starts_with("Row("))
    fail("{} holds objects, not ids; give each key a column, or save JSON lines", shown(cell));
}

void examine_ids(const Sample& sample, Dialect& dialect) {
  const Texts users = sample.cells(dialect.user_column);
  Texts items = sample.cells(dialect.item_column);
  if (!users.empty() && contains(users[0], {&entry_end, 1}))
    fail("the users come as lists; give a row for each user or each rating");
  std::ranges::for_each(users, refuse_objects);
  std::ranges::for_each(items, refuse_objects);
  if (dialect.has_lists) {
    dialect.list_mark = list_mark_of(items);
    items = entries_of(items, [&](auto cell) { return list_entries(cell, dialect.list_mark); });
    if (!dialect.separator.empty()) check_listed_ids(items);
  }
  dialect.has_numeric_users = are_numeric_ids(users);
  dialect.has_numeric_items = are_numeric_ids(items);
}

}  // namespace

Sample sample_of(Records rows, const Dialect& dialect) {
  const auto cells = [rows, &dialect](size_t column) {
    Texts texts;
    for (const Record& row : rows) {
      if (!row.is_plain_comment()) texts.push_back(dialect.cell(row, column));
    }
    return texts;
  };
  return {rows, cells};
}

void choose_columns(const Sample& sample, const ReadOptions& options, Dialect& dialect) {
  // Some writers keep a partition's column in its files too.
  std::erase_if(dialect.constants, [&](const Constant& constant) {
    return std::ranges::count(dialect.header, constant.name) > 0;
  });
  if (!options.time_column.empty() && options.time_column != "none")
    dialect.time_column = find_column("time_column", options.time_column, dialect);
  const bool has_names = !std::ranges::all_of(
      dialect.header, [](const std::string& name) { return name.empty() || is_numeral(name); });
  choose_kept(options, dialect);
  if (options.subject == Subject::item_list) {
    choose_only_items(dialect);
  } else if (options.is_table()) {
    choose_attributes(options, dialect);
  } else if (!options.columns.empty()) {
    choose_as_told(options.columns, dialect);
  } else if (has_names || sample.rows.empty()) {
    choose_by_name(sample, options, dialect);
  } else {
    choose_by_position(sample, options, dialect);
  }
  if (std::min(dialect.user_column, dialect.item_column) >= dialect.most_fields)
    fail("the user and the item cannot both come from the names of folders");
  for (const size_t column : {dialect.user_column, dialect.item_column, dialect.time_column}) {
    if (dialect.keeps(column))
      fail("{} names {}, which holds the users, the items or the times", option("keep_columns"),
           dialect.words_for(column));
  }
  if (dialect.keeps(dialect.rating_column) && !options.needs_ratings())
    dialect.rating_column = no_column;
  if (options.needs_ratings() && dialect.rating_column == no_column)
    fail("{} needs ratings, but there is no rating column", options.rating_option());
  const size_t item = dialect.item_column;
  dialect.has_lists =
      item < dialect.most_fields && holds_lists(sample.cells(item), dialect.name_of(item));
  choose_times(sample, options, dialect);
  examine_ids(sample, dialect);
  dialect.example = example_of(sample, dialect);
  for (const size_t column : dialect.stored_columns())
    dialect.least_fields = std::max(dialect.least_fields, column + 1);
}

std::string example_of(const Sample& sample, const Dialect& dialect) {
  std::string words;
  for (const auto& [role, column] : {std::pair("user", dialect.user_column),
                                     {", item", dialect.item_column},
                                     {", rating", dialect.rating_column},
                                     {", time", dialect.time_column}}) {
    Texts cells = sample.cells(column);
    if (dialect.has_lists && column != dialect.user_column) cells = entries_of(cells, list_values);
    if (column != no_column && !cells.empty()) words += fmt::format("{} {}", role, shown(cells[0]));
  }
  return words;
}

std::string listed_candidates(const Positions& columns, const Sample& sample,
                              const Dialect& dialect,
                              const std::function<std::string(const std::string&)>& choose) {
  constexpr size_t most_listed = 12;
  std::string lines;
  for (const size_t column : std::span(columns).first(std::min(columns.size(), most_listed))) {
    const Texts cells = sample.cells(column);
    const auto example = std::ranges::find_if_not(cells, is_not_available);
    lines += fmt::format(
        "\n  {} has {} in the first {}, such as {}: {}", dialect.words_for(column),
        counted(std::ssize(std::set(cells.begin(), cells.end())), "distinct value"),
        counted(std::ssize(cells), "row"), shown(example == cells.end() ? "" : *example),
        choose(word_for(column, dialect)));
  }
  return lines;
}

int64_t repeats_alike(const Texts& keys, const Texts& values) {
  std::map<std::string_view, std::string_view> known;
  for (size_t row = 0; row < keys.size(); ++row) {
    if (known.emplace(keys[row], values[row]).first->second != values[row]) return -1;
  }
  return std::ssize(keys) - std::ssize(known);
}

bool are_numeric_ids(const Texts& ids) {
  return std::ranges::all_of(ids, [](auto id) { return is_number(id) || is_not_available(id); });
}

void check_listed_ids(const Texts& ids) {
  const auto brings_more = [](std::string_view id) {
    const size_t colon = id.rfind(':');
    if (colon != id.npos && has_digit(id.substr(0, colon)))
      return colon + 1 == id.size() || is_number(id.substr(colon + 1));
    return id.starts_with('(') || id.starts_with('[') || is_date(id) ||
           (list_entries(id).size() > 1 && std::ranges::all_of(list_entries(id), is_numeral)) ||
           (plain_number(id) && contains(id, ".") && id.find_last_not_of('0') != id.find('.'));
  };
  // One may be chance, such as a film called 9.5.
  if (10 * std::ranges::count_if(ids, brings_more) <= std::ssize(ids)) return;
  fail(
      "{} is no item's id, so the lists hold ratings or times too; give each a column of its own, "
      "and no {}",
      shown(*std::ranges::find_if(ids, brings_more)), option("layout"));
}

std::string layout_hint() {
  return fmt::format(
      "pass {} if each row holds one user's ratings of all items, {} if it lists one user's items, "
      "or else {}",
      option("layout", "matrix"), option("layout", "adjacency"),
      option("columns", "USER,ITEM[,RATING]"));
}

}  // namespace ratesynth::input
