#include "input/sample.hpp"

#include <fmt/format.h>

#include <map>
#include <string>

#include "input/line_error.hpp"
#include "input/numbers.hpp"

namespace ratesynth::input {

size_t usual_field_count(Records records) {
  std::map<size_t, size_t> votes;
  size_t usual = 0;
  for (const Record& record : records) {
    const size_t count = record.fields.size();
    // In a very short file, a row must outvote a title.

    votes[count] += 1 + (count > 1 ? 1 : 0) + (count > 1 && has_digit(record.text) ? 1 : 0);
    if (votes[count] > votes[usual]) usual = count;
  }
  return usual;
}

std::vector<std::string_view> cells_in(Records rows, size_t column) {
  std::vector<std::string_view> cells;
  for (const Record& row : rows) {
    if (column < row.fields.size() && !row.is_plain_comment()) cells.push_back(row.fields[column]);
  }
  return cells;
}

bool counts_up(std::span<const std::string_view> cells) {
  const size_t first = !cells.empty() && cells[0] == "1" ? 1 : 0;
  for (size_t at = 0; at < cells.size(); ++at) {
    if (cells[at] != std::to_string(first + at)) return false;
  }
  return !cells.empty();
}

bool has_row_numbers(Records rows) {
  for (size_t at = 1; at < rows.size(); ++at) {
    const auto before = plain_number(rows[at - 1].fields[0]);
    if (!before || plain_number(rows[at].fields[0]) != *before + 1) return false;
  }
  return rows.size() > 1;
}

bool are_numeric_ids(std::span<const std::string_view> ids) {
  return std::ranges::all_of(ids, [](auto id) { return is_number(id) || is_not_available(id); });
}

void check_listed_ids(std::span<const std::string_view> ids, int64_t line) {
  const auto brings_more = [](std::string_view id) {
    const size_t colon = id.rfind(':');
    if (colon != id.npos && has_digit(id.substr(0, colon))) {
      return colon + 1 == id.size() || is_number(id.substr(colon + 1));
    }
    return id.starts_with('(') || id.starts_with('[') || is_date(id) ||
           (list_entries(id).size() > 1 && std::ranges::all_of(list_entries(id), is_numeral)) ||
           (plain_number(id) && id.find('.') != id.npos &&
            id.find_last_not_of('0') != id.find('.'));
  };
  // One may be chance, such as a film called 9.5.
  const auto count = std::ranges::count_if(ids, brings_more);
  if (10 * count <= std::ssize(ids)) return;
  throw LineError(line,
                  fmt::format("{} is no item's id, so the lists hold ratings or times too; give "
                              "each a column of its own, and no {}",
                              shown(*std::ranges::find_if(ids, brings_more)), option("layout")));
}

}  // namespace ratesynth::input
