#include "input/numbers.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "input/record.hpp"

namespace ratesynth::input {
namespace {

constexpr std::string_view all_digits = "0123456789";

size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of(all_digits), text.size());
}

char lower_letter(char letter) {
  return letter >= 'A' && letter <= 'Z' ? letter + 'a' - 'A' : letter;
}

/// Whatever its case.
bool is_word(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, {}, lower_letter);
}

/// Drops a mark that groups thousands from the start of `text`, if three digits follow it.
bool take_group_mark(std::string_view& text, char decimal_mark) {
  const std::array<std::string_view, 5> marks{decimal_mark == '.' ? "," : ".", " ", "'", "\xc2\xa0",
                                              "\xe2\x80\xaf"};
  for (const std::string_view mark : marks) {
    if (text.starts_with(mark) && leading_digits(text.substr(mark.size())) == 3) {
      text.remove_prefix(mark.size());
      return true;
    }
  }
  return false;
}

std::optional<double> reading_with(std::string_view text, char decimal_mark) {
  std::string plain;
  for (const std::string_view sign : {"+", "-", "\xe2\x88\x92"}) {
    if (!text.starts_with(sign)) continue;
    text.remove_prefix(sign.size());
    if (sign != "+") plain = "-";
    break;
  }
  size_t digits = leading_digits(text);
  const bool may_group = digits >= 1 && digits <= 3 && text.front() != '0';
  do {
    plain += text.substr(0, digits);
    text.remove_prefix(digits);
    digits = 3;
  } while (may_group && take_group_mark(text, decimal_mark));
  if (text.starts_with(decimal_mark)) {
    plain += '.';
    text.remove_prefix(1);
  } else if (text.starts_with('.') || text.starts_with('-')) {
    return std::nullopt;
  }
  return plain_number(plain += text);
}

}  // namespace

Readings readings_of(std::string_view cell) {
  cell = trimmed(cell);
  return {reading_with(cell, '.'), reading_with(cell, ',')};
}

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto result = fast_float::from_chars(text.data(), end, value);
  // Ratings are stored as floats.
  const bool fits = std::abs(value) <= std::numeric_limits<float>::max();
  if (result.ec != std::errc() || result.ptr != end || !fits) return std::nullopt;
  return value;
}

bool is_numeral(std::string_view text) {
  return !text.empty() && leading_digits(text) == text.size();
}

bool has_digit(std::string_view text) { return text.find_first_of(all_digits) != text.npos; }

std::optional<double> truth_value(std::string_view cell) {
  if (is_word(cell, "true") || is_word(cell, "t")) return 1;
  if (is_word(cell, "false") || is_word(cell, "f")) return 0;
  return std::nullopt;
}

bool is_not_available(std::string_view cell) {
  static constexpr std::array<std::string_view, 16> spellings{
      "",    "na",  "n/a",    "#n/a",   "<na>",      "nan", "null", "none",
      "\\n", "nil", "(null)", "[null]", "undefined", "-",   "?",    "."};
  cell = trimmed(cell);
  // Every text id of a Parquet file comes through here, and no spelling ends in a digit.
  if (!cell.empty() && cell.back() >= '0' && cell.back() <= '9') return false;
  return std::ranges::any_of(spellings, [&](std::string_view word) { return is_word(cell, word); });
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = lower_letter(letter);
  return lower;
}

}  // namespace ratesynth::input
