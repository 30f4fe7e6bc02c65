#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <set>
#include <sstream>

#include "cli/command.hpp"
#include "ratesynth/core/errors.hpp"
#include "ratesynth/store/files.hpp"

namespace ratesynth::cli {
namespace {

namespace options = boost::program_options;

options::options_description describe(const Command& command) {
  options::options_description description;
  for (const FlagGroup& group : command.flags) {
    for (const Flag& flag : group.flags) {
      description.add_options()(flag.name.c_str(),
                                new options::untyped_value(flag.value_name.empty()), "");
    }
  }
  return description;
}

/// Throws unless the command has a flag of exactly this name.
const Flag& flag_named(const Command& command, const std::string& name) {
  std::string hint;
  for (const FlagGroup& group : command.flags) {
    for (const Flag& flag : group.flags) {
      if (flag.name == name) return flag;
      if (hint.empty() && flag.name.starts_with(name.substr(0, 4))) {
        hint = fmt::format("; did you mean --{}?", flag.name);
      }
    }
  }
  throw UsageError(fmt::format("{} has no flag --{}{}", command.name, name, hint));
}

bool switch_is_on(const std::string& name, const std::string& value) {
  const std::string word = boost::to_lower_copy(value);
  if (std::set<std::string>{"", "true", "yes", "on", "1"}.contains(word)) return true;
  if (std::set<std::string>{"false", "no", "off", "0"}.contains(word)) return false;
  throw UsageError(fmt::format("{} takes true or false, not '{}'", name, value));
}

std::string unquoted(const std::string& value) {
  const bool is_quoted = value.size() >= 2 && value.front() == value.back() &&
                         (value.front() == '"' || value.front() == '\'');
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

void merge_settings(const Command& command, std::istream& text, Arguments& arguments) {
  std::set<std::string> seen;
  for (const options::option& setting :
       options::parse_config_file(text, options::options_description(), true).options) {
    const std::string& key = setting.string_key;
    const std::string name = key.starts_with("--") ? key.substr(2) : key;
    const Flag& flag = flag_named(command, name);
    if (!seen.insert(flag.name).second) throw UsageError(fmt::format("{} is set twice", flag.name));
    const std::string value = unquoted(setting.value.front());
    if (flag.value_name.empty()) {
      if (switch_is_on(flag.name, value)) arguments.values.emplace(flag.name, "");
    } else if (value.empty()) {
      throw UsageError(fmt::format("{} needs a value", flag.name));
    } else {
      arguments.values.emplace(flag.name, value);
    }
  }
}

}  // namespace

FlagGroup common_flags() {
  return {
      "General",
      {{"config", "FILE", "read flags from FILE, as lines of name = value; the command line wins"},
       {"quiet", "", "print only results, warnings and errors"},
       {"help", "", "print this help"}}};
}

Arguments parse_command_line(const Command& command, const std::vector<std::string>& words) {
  namespace style = options::command_line_style;
  const options::options_description description = describe(command);
  const auto flags_end = std::ranges::find(words, "--");
  std::vector<std::string> flag_words(words.begin(), flags_end);
  std::ranges::replace(flag_words, std::string("-h"), std::string("--help"));
  std::vector<options::option> parsed;
  try {
    // No guessing: an abbreviation that works today would break when a flag is added.
    parsed = options::command_line_parser(flag_words)
                 .options(description)
                 .style(style::allow_long | style::long_allow_adjacent | style::long_allow_next)
                 .allow_unregistered()
                 .run()
                 .options;
  } catch (const options::error& error) {
    throw UsageError(error.what());
  }

  Arguments arguments;
  for (const options::option& word : parsed) {
    const std::string value = word.value.empty() ? "" : word.value.front();
    if (word.position_key >= 0) {
      if (value.size() > 1 && value.front() == '-') {
        throw UsageError(fmt::format("{} has no flag {}", command.name, value));
      }
      arguments.operands.push_back(value);
      continue;
    }
    const Flag& flag = flag_named(command, word.string_key);
    if (value.starts_with("--") || (value.empty() && flag.value_name == "DIR")) {
      throw UsageError(fmt::format("--{} needs a value", flag.name));
    }
    if (!arguments.values.emplace(flag.name, value).second) {
      throw UsageError(fmt::format("--{} is given twice", flag.name));
    }
  }
  for (auto word = flags_end; word != words.end() && ++word != words.end();) {
    // So that it stays a file in any command that is printed for the user.
    arguments.operands.push_back(
        word->size() > 1 && word->starts_with('-') ? std::string("./").append(*word) : *word);
  }
  return arguments;
}

void merge_config(const Command& command, const std::string& path, Arguments& arguments) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const std::string bytes = store::read_file(path);
  std::istringstream text(bytes.substr(bytes.starts_with(byte_order_mark) ? 3 : 0));
  try {
    merge_settings(command, text, arguments);
  } catch (const options::error& error) {
    throw UsageError(fmt::format("{}: {}; write each as name = value", path, error.what()));
  } catch (const Error& error) {
    throw UsageError(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace ratesynth::cli
