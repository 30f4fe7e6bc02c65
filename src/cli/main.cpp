#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "cli/command.hpp"
#include "ratesynth/comm/session.hpp"
#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/vector_paths.hpp"
#include "ratesynth/store/files.hpp"
#include "ratesynth/store/format.hpp"

namespace ratesynth::cli {
namespace {

std::string version_text() {
  std::vector<std::string_view> formats;
  for (const store::Format* format : store::formats()) {
    if (format->is_built()) formats.push_back(format->name);
  }
  return fmt::format("ratesynth {}\nformats: {}\nvector paths here: {}", RATESYNTH_VERSION,
                     fmt::join(formats, " "), fmt::join(vector_paths(), " "));
}

ExitStatus run_command_line(std::vector<std::string> words, Job& job) {
  const std::vector<Command> commands{fit_command(),     generate_command(), run_command(),
                                      inspect_command(), verify_command(),   evaluate_command()};
  if (words.empty()) throw UsageError("a command is required");

  if (words.front() == "--help" || words.front() == "-h" || words.front() == "help") {
    if (words.size() == 1) return job.console.result(program_help(commands)), exit_done;
    words = {words[1], "--help"};
  }
  if (words.front() == "--version") return job.console.result(version_text()), exit_done;

  const auto named = std::ranges::find(commands, words.front(), &Command::name);
  if (named == commands.end()) throw UsageError(fmt::format("no command '{}'", words.front()));
  Command command = *named;
  command.flags.push_back(common_flags());
  Arguments arguments = parse_command_line(command, {words.begin() + 1, words.end()});
  if (arguments.has("help")) return job.console.result(command_help(command)), exit_done;
  agree(job.ranks, [&] {
    if (const auto path = arguments.text("config")) merge_config(command, *path, arguments);
    if (const char* path = std::getenv("RATESYNTH_VECTOR_PATH")) use_vector_path(path);
  });
  if (arguments.has("quiet")) job.console.be_quiet();

  const ExitStatus status = command.run(arguments, job);
  job.console.summarize();
  on_root(job.ranks, [] {
    if (std::ferror(stdout) != 0) throw Error("cannot write the result to standard output");
  });
  return status;
}

/// For a failure that the other ranks do not know of, and would otherwise wait on for ever.
[[noreturn]] void abort_job(comm::Session& session, const char* cause) {
  std::fprintf(stderr, "error on rank %d: %s\n", session.ranks().rank(),
               spell_options(cause, as_flag).c_str());
  session.abort(exit_failed);
}

/// Not through MPI, which may try to reach the lost rank. The launcher then ends the others.
[[noreturn]] void leave_job(const std::string& cause) {
  std::fprintf(stderr, "error: %s\n", cause.c_str());
  store::remove_pending_file();
  std::_Exit(exit_failed);
}

int run_job(comm::Session& session, const std::vector<std::string>& words) {
  Console console(session.ranks());
  Job job{session.ranks(), console};
  if (job.ranks.rank() == 0) announce_stops();
  try {
    session.check_launch();
    return run_command_line(words, job);
  } catch (const Error& error) {
    if (!session.all_arrive_within(std::chrono::seconds(30))) abort_job(session, error.what());
    const bool is_usage = error.kind() == ErrorKind::usage;
    console.error(fmt::format("{}{}", error.what(), is_usage ? " (see ratesynth --help)" : ""));
    return is_usage ? exit_wrong_usage : exit_failed;
  } catch (const std::bad_alloc&) {
    abort_job(session, "out of memory");
  } catch (const std::exception& unexpected) {
    abort_job(session, unexpected.what());
  }
}

}  // namespace
}  // namespace ratesynth::cli

int main(int argc, char** argv) {
  ratesynth::cli::handle_signals();
  ratesynth::store::start_hdf5();
  ratesynth::comm::Session session({.on_silence = ratesynth::cli::leave_job});
  return ratesynth::cli::run_job(session, {argv + 1, argv + argc});
}
