#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

// What the text of one cell can hold.

namespace ratesynth::input {

using Texts = std::vector<std::string_view>;

template <class Test>
bool mostly(const Texts& cells, Test test) {
  return 2 * std::ranges::count_if(cells, test) > std::ssize(cells);
}

/// For a message: in quotes, cut short, and without control characters.
std::string shown(std::string_view text);
/// Without the spaces, tabs and no-break spaces around it.
std::string_view trimmed(std::string_view text);
/// With its ASCII letters in lower case.
std::string lower_case(std::string_view text);
bool contains(std::string_view text, std::string_view part);
/// Whether a cell is empty or says NA, NaN, NULL or the like.
bool is_not_available(std::string_view cell);

/// A cell read under each convention: `1,234.5` and `1.234,5`. Only finite numbers have a reading.
struct Readings {
  std::optional<double> with_point;
  std::optional<double> with_comma;

  std::optional<double> either() const { return with_point ? with_point : with_comma; }
  bool disagree() const { return with_point && with_comma && with_point != with_comma; }
};
Readings readings_of(std::string_view cell);
bool is_number(std::string_view cell);
/// The finite number that all of `text` spells in the C locale.
std::optional<double> plain_number(std::string_view text);
/// Whether `text` is digits alone.
bool is_numeral(std::string_view text);
bool has_digit(std::string_view text);
/// "5" for "5.0", as pandas writes whole numbers when some are missing. Other text stays.
std::string_view without_zero_fraction(std::string_view text);
/// 1 for true and 0 for false, in any case or as PostgreSQL's t and f.
std::optional<double> truth_value(std::string_view cell);

/// Follows each entry of a list that came as one, from JSON or a typed column: `[`, entries, `]`.
constexpr char entry_end = '\x1f';
/// As a list's mark: any run of spaces, commas, semicolons and bars.
constexpr char any_mark = 0;

/// What stands within `[...]`, `{...}` or a wrapper such as `WrappedArray(...)`, if there is one.
std::optional<std::string_view> within_brackets(std::string_view cell);
/// The comma, semicolon or bar that these cells' lists use, or else `any_mark`.
char list_mark_of(const Texts& cells);
/// The entries of a list within one cell: `4 5`, `4,5`, `{4,5}` or `['a', 'b']`.
Texts list_entries(std::string_view cell, char mark = any_mark);
/// The same for ratings or times, whose own cell shows the mark.
Texts list_values(std::string_view cell);
/// Whether a cell holds several whole numbers, and cannot be one number.
bool is_list_of_numerals(std::string_view cell);

}  // namespace ratesynth::input
