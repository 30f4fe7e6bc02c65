#include <fmt/ranges.h>

#include <sstream>

#include "cli/command.hpp"
#include "ratesynth/flags/flags.hpp"

namespace ratesynth::cli {
namespace {

constexpr size_t help_column = 26;
constexpr size_t page_width = 100;

std::string flag_lines(const Flag& flag) {
  std::string lines;
  std::string line = fmt::format("  --{} {}", flag.name, flag.value_name);
  line.resize(std::max(line.size(), help_column), ' ');
  std::istringstream words(spell_options(flag.help, as_flag));
  for (std::string word; words >> word; line += ' ' + word) {
    if (line.size() + word.size() < page_width) continue;
    lines += line + '\n';
    line.assign(help_column, ' ');
  }
  return lines + line + '\n';
}

}  // namespace

std::string program_help(const std::vector<Command>& commands) {
  std::string text =
      "ratesynth learns from real ratings and generates any number of users who behave alike.\n"
      "It runs alone, under mpirun or under srun, and gives the same result each way.\n\n"
      "Usage: ratesynth COMMAND [FLAGS]\n\nCommands:\n";
  for (const Command& command : commands) {
    text += fmt::format("  {:<10}{}\n", command.name, command.summary);
  }
  return text +
         "\nExamples:\n"
         "  ratesynth run ratings.csv --threshold 3 --users 10M --out dataset\n"
         "  ratesynth fit ratings.csv --out model.h5\n"
         "  mpirun -n 64 ratesynth generate model.h5 --users 2B --out dataset\n\n"
         "ratesynth COMMAND --help lists a command's flags; ratesynth --version names the build.\n"
         "Exit status: 0 done, 1 failed, 2 wrong usage, 75 stopped early (run it again to resume).";
}

std::string command_help(const Command& command) {
  std::string text = fmt::format("ratesynth {}: {}\n\nUsage: ratesynth {} {}\n", command.name,
                                 command.summary, command.name, command.usage);
  for (const FlagGroup& group : command.flags) {
    text += fmt::format("\n{}:\n", group.title);
    for (const Flag& flag : group.flags) text += flag_lines(flag);
  }
  return text + fmt::format("\nExamples:\n  {}", fmt::join(command.examples, "\n  "));
}

}  // namespace ratesynth::cli
