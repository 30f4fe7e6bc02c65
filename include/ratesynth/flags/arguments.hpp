#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ratesynth::flags {

struct Flag {
  /// Without the dashes.
  std::string name;
  /// What the help calls its value; empty for a switch.
  std::string value_name;
  std::string help;
};

struct FlagGroup {
  std::string title;
  std::vector<Flag> flags;
};

/// A command's operands and flags, from the command line and the config file. The getters take a
/// flag's name without dashes, and throw a `UsageError` that names it when its value is wrong.
struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::string, std::less<>> values;

  bool has(std::string_view flag) const { return values.contains(flag); }
  std::optional<std::string> text(std::string_view flag) const;
  std::string required_text(std::string_view flag) const;
  /// A whole number, which may end in K, M, B or T.
  std::optional<int64_t> count(std::string_view flag, int64_t lowest = 1,
                               int64_t highest = std::numeric_limits<int64_t>::max()) const;
  /// A finite number.
  std::optional<double> number(std::string_view flag) const;
  /// The position of the value among `choices`.
  std::optional<size_t> choice(std::string_view flag,
                               const std::vector<std::string_view>& choices) const;
  /// The only operand, which messages call `name`.
  const std::string& operand(std::string_view name) const;
};

/// What `Arguments::count` does with one value.
int64_t parse_count(std::string_view flag, std::string_view text, int64_t lowest, int64_t highest);

}  // namespace ratesynth::flags
