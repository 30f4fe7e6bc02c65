#pragma once

#include "cli/console.hpp"
#include "ratesynth/core/collective.hpp"
#include "ratesynth/flags/arguments.hpp"

namespace ratesynth::cli {

using namespace flags;

enum ExitStatus { exit_done = 0, exit_failed = 1, exit_wrong_usage = 2, exit_resumable = 75 };

struct Job {
  Collective& ranks;
  Console& console;
};

struct Command {
  std::string name;
  /// What follows the name in the usage line.
  std::string usage;
  /// One line for the list of commands.
  std::string summary;
  std::vector<FlagGroup> flags;
  std::vector<std::string> examples;
  /// Runs on every rank. An `Error` that leaves it should leave it on all of them.
  ExitStatus (*run)(const Arguments& arguments, Job& job);
};

Command fit_command();
Command generate_command();
Command run_command();
Command inspect_command();
Command verify_command();
Command evaluate_command();

/// --config, --quiet and --help, which every command has.
FlagGroup common_flags();

/// The words after the command's name. Throws a `UsageError`.
Arguments parse_command_line(const Command& command, const std::vector<std::string>& words);

/// Adds those settings of the file that `arguments` does not have yet.
void merge_config(const Command& command, const std::string& path, Arguments& arguments);

std::string program_help(const std::vector<Command>& commands);
std::string command_help(const Command& command);

/// From here on SIGUSR1 and SIGTERM end the process at once with `exit_resumable`, which loses
/// nothing that is on disk, and a file-size limit makes writes fail rather than kill.
void handle_signals();

/// Makes this process the one that says it was stopped.
void announce_stops();

/// From here on those signals only make `stop_was_requested` true, for the caller to tidy up.
void defer_stops();
bool stop_was_requested();

}  // namespace ratesynth::cli
