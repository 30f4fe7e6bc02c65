#include <unistd.h>

#include <atomic>
#include <csignal>

#include "cli/command.hpp"
#include "ratesynth/store/files.hpp"

namespace ratesynth::cli {
namespace {

// Atomics, since a signal may arrive on one of MPI's threads.
std::atomic<bool> announces_stops = false;
std::atomic<bool> defers_stops = false;
std::atomic<bool> stop_requested = false;

void on_stop_signal(int) {
  stop_requested = true;
  if (defers_stops) return;
  store::remove_pending_file();
  constexpr std::string_view message = "stopped by a signal; run the same command again\n";
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, message.data(), announces_stops ? message.size() : 0);
  _exit(exit_resumable);
}

void on_fatal_signal(int number) {
  store::remove_pending_file();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void handle_signals() {
  for (const int number : {SIGINT, SIGHUP}) {
    // Under nohup, or in the background of a script, they stay ignored.
    if (std::signal(number, on_fatal_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::signal(SIGUSR1, on_stop_signal);
  std::signal(SIGTERM, on_stop_signal);
  std::signal(SIGXFSZ, SIG_IGN);
}

void announce_stops() { announces_stops = true; }

void defer_stops() { defers_stops = true; }

bool stop_was_requested() { return stop_requested; }

}  // namespace ratesynth::cli
