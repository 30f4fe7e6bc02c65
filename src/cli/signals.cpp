#include <unistd.h>

#include <atomic>
#include <csignal>

#include "cli/command.hpp"

namespace ratesynth::cli {
namespace {

// Atomics, since a signal may arrive on one of MPI's threads.
std::atomic<bool> announces_stops = false;
std::atomic<bool> defers_stops = false;
std::atomic<bool> stop_requested = false;

void on_stop_signal(int) {
  stop_requested = true;
  if (defers_stops) return;
  constexpr std::string_view message = "stopped by a signal; run the same command again\n";
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, message.data(), announces_stops ? message.size() : 0);
  _exit(exit_resumable);
}

}  // namespace

void handle_signals() {
  std::signal(SIGUSR1, on_stop_signal);
  std::signal(SIGTERM, on_stop_signal);
  std::signal(SIGXFSZ, SIG_IGN);
}

void announce_stops() { announces_stops = true; }

void defer_stops() { defers_stops = true; }

bool stop_was_requested() { return stop_requested; }

}  // namespace ratesynth::cli
