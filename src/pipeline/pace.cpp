#include "ratesynth/pipeline/pace.hpp"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "ratesynth/core/text.hpp"

namespace ratesynth::pipeline {
namespace {

struct Pacer {
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  bool operator()(Events& due) {
    if (start) note_lag();
    if (next == waiting.size()) {
      next = 0;
      if (!source(waiting)) {
        log.note(fmt::format("at most {} behind the pace", duration_text(worst_lag)));
        return false;
      }
    }
    const std::span<const int64_t> times = waiting.times();
    if (!start) std::tie(start, first_time) = std::pair(Clock::now(), times.front());
    last_due = due_at(times[next]);
    while (elapsed() < last_due) {
      // In short naps, between which a front end can notice a signal.
      std::this_thread::sleep_for(Seconds(std::min(0.05, last_due - elapsed())));
      log.progress(0, 0, "events");
    }
    const auto is_due = [&, now = elapsed()](int64_t time) { return due_at(time) <= now; };
    // Few at once, so that a slow reader is soon noticed.
    const int64_t end =
        std::min(next + 1024, std::ranges::partition_point(times, is_due) - times.begin());
    due.clear();
    due.add_users(waiting, {next, end});
    due.owners.assign(waiting.owners.begin() + next, waiting.owners.begin() + end);
    next = end;
    return true;
  }

  double elapsed() const { return Seconds(Clock::now() - start.value_or(Clock::now())).count(); }
  double due_at(int64_t time) const { return static_cast<double>(time - first_time) / pace; }

  /// The events that were handed out last have been taken by now.
  void note_lag() {
    worst_lag = std::max(worst_lag, elapsed() - last_due);
    if (worst_lag < lag_worth_a_warning) return;
    lag_worth_a_warning = 2 * worst_lag;
    log.warn(fmt::format(
        "{} behind {}: the reader cannot keep up, or more events are due than one process can "
        "write. None is dropped",
        duration_text(worst_lag), option("pace", fmt::to_string(pace))));
  }

  store::EventStream source;
  double pace;
  Log& log;
  Events waiting = {};
  int64_t next = 0;
  std::optional<Clock::time_point> start = {};
  int64_t first_time = 0;
  // In seconds.
  double last_due = 0;
  double worst_lag = 0;
  double lag_worth_a_warning = 1;
};

}  // namespace

store::EventStream paced(store::EventStream source, std::optional<double> pace, Log& log) {
  return pace ? Pacer{std::move(source), *pace, log} : std::move(source);
}

}  // namespace ratesynth::pipeline
