#include "ratesynth/core/options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ratesynth/core/errors.hpp"

namespace ratesynth {

// Unicode reserves these for a program's own use, so they are not in a user's text.
constexpr std::string_view opening = "\uFDD0";
constexpr std::string_view closing = "\uFDD1";

std::string option(std::string_view name, std::string_view value) {
  return fmt::format("{}{} {}{}", opening, name, value, closing);
}

std::string spell_options(std::string_view text, const OptionSpeller& spell) {
  const size_t begin = text.find(opening);
  const size_t gap = text.find(' ', begin);
  const size_t end = text.find(closing, gap);
  if (end == text.npos) return std::string(text);
  const std::string spelt = spell(text.substr(0, gap).substr(begin + opening.size()),
                                  text.substr(0, end).substr(gap + 1));
  return std::string(text.substr(0, begin)) + spelt +
         spell_options(text.substr(end + closing.size()), spell);
}

std::string as_flag(std::string_view name, std::string_view value) {
  std::string flag = fmt::format("--{}", name);
  std::ranges::replace(flag, '_', '-');
  return value.empty() ? flag : fmt::format("{} {}", flag, value);
}

std::string Error::concerned_option() const {
  std::string first;
  spell_options(what(), [&](std::string_view name, std::string_view) {
    return first.empty() ? first = name : first;
  });
  return first;
}

}  // namespace ratesynth
