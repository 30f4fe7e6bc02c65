#include "input/lists.hpp"

#include <algorithm>

#include "input/numbers.hpp"
#include "input/record.hpp"

namespace ratesynth::input {
namespace {

/// Takes an entry in quotes from the start of a list, if there is one.
bool take_quoted_entry(std::string_view& list, std::vector<std::string_view>& entries) {
  if (list[0] != '\'' && list[0] != '"') return false;
  size_t close = 0;
  do {
    close = list.find(list[0], close + 1);
    if (close == list.npos) return false;
  } while (list[close - 1] == '\\');
  entries.push_back(list.substr(1, close - 1));
  list.remove_prefix(std::min(list.find_first_not_of(", \r\n", close + 1), list.size()));
  return true;
}

}  // namespace

bool is_bracketed(std::string_view cell) {
  return (cell.starts_with('[') && cell.ends_with(']')) ||
         (cell.starts_with('{') && cell.ends_with('}'));
}

char list_mark_of(std::span<const std::string_view> cells) {
  for (const char mark : {'|', ';', ','}) {
    if (std::ranges::any_of(cells, [&](auto cell) { return cell.find(mark) != cell.npos; }))
      return mark;
  }
  return any_mark;
}

std::vector<std::string_view> list_entries(std::string_view cell, char mark) {
  const bool has_brackets = is_bracketed(cell);
  if (has_brackets) cell = cell.substr(1, cell.size() - 2);
  const bool is_exact = cell.ends_with(entry_end);
  if (is_exact) mark = entry_end;
  const std::string_view marks = mark == any_mark ? " ,;|\r\n" : std::string_view(&mark, 1);
  std::vector<std::string_view> entries;
  while (!(cell = is_exact ? cell : trimmed(cell)).empty()) {
    if (has_brackets && !is_exact && take_quoted_entry(cell, entries)) continue;
    const std::string_view entry = cell.substr(0, cell.find_first_of(marks));
    if (mark != any_mark || !entry.empty()) entries.push_back(is_exact ? entry : trimmed(entry));
    cell.remove_prefix(std::min(entry.size() + 1, cell.size()));
  }
  return entries;
}

std::vector<std::string_view> list_values(std::string_view cell) {
  const char mark = list_mark_of({&cell, 1});
  // The space between a date and its hour is no mark.
  return list_entries(cell, mark == any_mark && cell.find(':') != cell.npos ? ',' : mark);
}

bool is_list_of_numerals(std::string_view cell) {
  const auto entries = list_entries(cell);
  return entries.size() > 1 && !is_number(cell) && std::ranges::all_of(entries, is_numeral);
}

}  // namespace ratesynth::input
