#include "input/columns/cells.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <array>
#include <cmath>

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
  const char* other_mark = decimal_mark == '.' ? "," : ".";
  for (const std::string_view mark : {other_mark, " ", "'", "\xc2\xa0", "\xe2\x80\xaf"}) {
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

/// Takes an entry in quotes from the start of a list, if there is one.
bool take_quoted_entry(std::string_view& list, Texts& entries) {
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

std::string shown(std::string_view text) {
  constexpr size_t most_bytes = 60;
  std::string result = "'";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool continues_character = (byte & 0xc0) == 0x80;
    if (result.size() > most_bytes && !continues_character) return result + "...'";
    result += byte < ' ' || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return result + "'";
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  while (text.starts_with(' ') || text.starts_with('\t') || text.starts_with(no_break_space))
    text.remove_prefix(text.front() == no_break_space.front() ? no_break_space.size() : 1);
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(no_break_space))
    text.remove_suffix(text.back() == no_break_space.back() ? no_break_space.size() : 1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = lower_letter(letter);
  return lower;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

bool is_not_available(std::string_view cell) {
  static constexpr std::array<std::string_view, 17> spellings{
      "",    "na",     "n/a",    "#n/a",      "<na>", "nan", "null", "none",     "\\n",
      "nil", "(null)", "[null]", "undefined", "-",    "?",   ".",    "(not set)"};
  // Most ids end in a digit, and no spelling does.
  if (!cell.empty() && cell.back() >= '0' && cell.back() <= '9') return false;
  cell = trimmed(cell);
  return std::ranges::any_of(spellings, [&](std::string_view word) { return is_word(cell, word); });
}

Readings readings_of(std::string_view cell) {
  cell = trimmed(cell);
  return {reading_with(cell, '.'), reading_with(cell, ',')};
}

bool is_number(std::string_view cell) { return readings_of(cell).either().has_value(); }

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

std::string_view without_zero_fraction(std::string_view text) {
  const size_t point = text.find_last_not_of('0');
  // 1.000 may be a thousand.
  if (point == text.npos || text[point] != '.' || text.ends_with('.') || text.ends_with(".000"))
    return text;
  const std::string_view whole = text.substr(0, point);
  return is_numeral(whole.substr(whole.starts_with('-') ? 1 : 0)) ? whole : text;
}

std::optional<double> truth_value(std::string_view cell) {
  if (is_word(cell, "true") || is_word(cell, "t")) return 1;
  if (is_word(cell, "false") || is_word(cell, "f")) return 0;
  return std::nullopt;
}

std::optional<std::string_view> within_brackets(std::string_view cell) {
  // As Scala, R and NumPy print their lists, after those of JSON and PostgreSQL.
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 10> brackets{
      {{"[", "]"},
       {"{", "}"},
       {"WrappedArray(", ")"},
       {"ArraySeq(", ")"},
       {"ArrayBuffer(", ")"},
       {"List(", ")"},
       {"Vector(", ")"},
       {"Set(", ")"},
       {"c(", ")"},
       {"array([", "])"}}};
  for (const auto& [open, close] : brackets) {
    if (cell.ends_with(close) && cell.starts_with(open))
      return cell.substr(open.size(), cell.size() - open.size() - close.size());
  }
  return std::nullopt;
}

char list_mark_of(const Texts& cells) {
  for (const char mark : {'|', ';', ','}) {
    if (std::ranges::any_of(cells, [&](auto cell) { return cell.find(mark) != cell.npos; }))
      return mark;
  }
  return any_mark;
}

Texts list_entries(std::string_view cell, char mark) {
  const auto within = within_brackets(cell);
  cell = within.value_or(cell);
  const bool is_exact = cell.ends_with(entry_end);
  if (is_exact) mark = entry_end;
  const std::string_view marks = mark == any_mark ? " ,;|\r\n" : std::string_view(&mark, 1);
  Texts entries;
  while (!(cell = is_exact ? cell : trimmed(cell)).empty()) {
    if (within && !is_exact && take_quoted_entry(cell, entries)) continue;
    const std::string_view entry = cell.substr(0, cell.find_first_of(marks));
    if (mark != any_mark || !entry.empty()) entries.push_back(is_exact ? entry : trimmed(entry));
    cell.remove_prefix(std::min(entry.size() + 1, cell.size()));
  }
  return entries;
}

Texts list_values(std::string_view cell) {
  const char mark = list_mark_of({cell});
  // The space between a date and its hour is no mark.
  return list_entries(cell, mark == any_mark && contains(cell, ":") ? ',' : mark);
}

bool is_list_of_numerals(std::string_view cell) {
  const Texts entries = list_entries(cell);
  return entries.size() > 1 && !is_number(cell) && std::ranges::all_of(entries, is_numeral);
}

}  // namespace ratesynth::input
