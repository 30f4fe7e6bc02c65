#include "ratesynth/flags/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::flags {
namespace {

/// The digits of "1.5M" and the like, or nothing if that is not a whole number.
std::optional<std::string> whole_digits(std::string_view text) {
  constexpr std::string_view suffixes = "KMBT";
  size_t zeros = 0;
  if (!text.empty()) {
    const auto last = static_cast<char>(std::toupper(static_cast<unsigned char>(text.back())));
    if (const size_t place = suffixes.find(last == 'G' ? 'B' : last); place != suffixes.npos) {
      zeros = 3 * (place + 1);
      text.remove_suffix(1);
    }
  }
  const size_t point = std::min(text.find('.'), text.size());
  const std::string_view decimals = text.substr(std::min(point + 1, text.size()));
  std::string digits = std::string(text.substr(0, point)) + std::string(decimals);
  if (digits.empty() || digits.find_first_not_of("0123456789") != digits.npos ||
      decimals.size() > zeros) {
    return std::nullopt;
  }
  return digits.append(zeros - decimals.size(), '0');
}

}  // namespace

int64_t parse_count(std::string_view flag, std::string_view text, int64_t lowest, int64_t highest) {
  const std::optional<std::string> digits = whole_digits(text);
  if (!digits) {
    throw UsageError(fmt::format("{} takes a whole number such as 200, 250M or 2B, not '{}'",
                                 option(flag), text));
  }
  int64_t count = 0;
  const auto parsed = std::from_chars(digits->data(), digits->data() + digits->size(), count);
  if (parsed.ec != std::errc() || count > highest) {
    throw UsageError(
        fmt::format("{} is past the limit of {}", option(flag, text), with_commas(highest)));
  }
  if (count < lowest) throw UsageError(fmt::format("{} must be at least {}", option(flag), lowest));
  return count;
}

std::optional<std::string> Arguments::text(std::string_view flag) const {
  const auto found = values.find(flag);
  if (found == values.end()) return std::nullopt;
  return found->second;
}

std::string Arguments::required_text(std::string_view flag) const {
  if (!has(flag)) throw UsageError(fmt::format("{} is required", option(flag)));
  return *text(flag);
}

std::optional<int64_t> Arguments::count(std::string_view flag, int64_t lowest,
                                        int64_t highest) const {
  if (!has(flag)) return std::nullopt;
  return parse_count(flag, *text(flag), lowest, highest);
}

std::optional<double> Arguments::number(std::string_view flag) const {
  if (!has(flag)) return std::nullopt;
  const std::string value = *text(flag);
  char* end = nullptr;
  const double parsed = std::strtod(value.c_str(), &end);
  if (value.empty() || *end != '\0' || !std::isfinite(parsed)) {
    throw UsageError(fmt::format("{} takes a number such as 0.5, not '{}'", option(flag), value));
  }
  return parsed;
}

std::optional<size_t> Arguments::choice(std::string_view flag,
                                        const std::vector<std::string_view>& choices) const {
  if (!has(flag)) return std::nullopt;
  const auto found = std::ranges::find(choices, *text(flag));
  if (found == choices.end()) {
    throw UsageError(fmt::format("{} takes one of {}, not '{}'", option(flag),
                                 fmt::join(choices, ", "), *text(flag)));
  }
  return found - choices.begin();
}

const std::string& Arguments::operand(std::string_view name) const {
  if (operands.empty()) throw UsageError(fmt::format("{} is required", name));
  if (operands.size() > 1) {
    throw UsageError(fmt::format("unexpected '{}': only one {} is taken", operands[1], name));
  }
  return operands.front();
}

}  // namespace ratesynth::flags
