#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace ratesynth::input {

/// Follows each entry of a list that came as one, from JSON or a typed column: `[`, entries, `]`.
constexpr char entry_end = '\x1f';
/// As a list's mark: any run of spaces, commas, semicolons and bars.
constexpr char any_mark = 0;

bool is_bracketed(std::string_view cell);

/// The comma, semicolon or bar that these cells' lists use, or else `any_mark`.
char list_mark_of(std::span<const std::string_view> cells);

/// The entries of a list within one cell: `4 5`, `4,5`, `{4,5}` or `['a', 'b']`.
std::vector<std::string_view> list_entries(std::string_view cell, char mark = any_mark);
/// The same for ratings or times, whose own cell shows the mark.
std::vector<std::string_view> list_values(std::string_view cell);

/// Whether a cell holds several whole numbers, and cannot be one number.
bool is_list_of_numerals(std::string_view cell);

}  // namespace ratesynth::input
