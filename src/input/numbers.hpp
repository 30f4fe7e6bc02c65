#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ratesynth::input {

/// A cell read under each convention: `1,234.5` and `1.234,5`. Only finite numbers have a reading.
struct Readings {
  std::optional<double> with_point;
  std::optional<double> with_comma;

  bool any() const { return with_point || with_comma; }
};
Readings readings_of(std::string_view cell);
inline bool is_number(std::string_view cell) { return readings_of(cell).any(); }

/// The finite number that all of `text` spells in the C locale.
std::optional<double> plain_number(std::string_view text);

/// Whether `text` is digits alone.
bool is_numeral(std::string_view text);
bool has_digit(std::string_view text);

/// 1 for true and 0 for false, in any case or as PostgreSQL's t and f.
std::optional<double> truth_value(std::string_view cell);

/// Whether a cell is empty or says NA, NaN, NULL or the like.
bool is_not_available(std::string_view cell);

/// `text` with its ASCII letters in lower case.
std::string lower_case(std::string_view text);

}  // namespace ratesynth::input
