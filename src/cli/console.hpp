#pragma once

#include <chrono>
#include <string>

#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/log.hpp"

namespace ratesynth::cli {

/// The job's voice: results on stdout, everything else on stderr, and only from rank 0.
class Console final : public Log {
 public:
  explicit Console(Collective& ranks);

  void phase(std::string_view name) override;
  void note(std::string_view message) override;
  void warn(std::string_view message) override;
  void progress(int64_t done, int64_t total, std::string_view unit) override;

  /// Prints `text` and a line end on stdout.
  void result(std::string_view text);
  void error(std::string_view message);
  /// Drops notes and progress from here on.
  void be_quiet() { quiet_ = true; }
  /// Collective. The time, collectives and bytes of each phase. Prints nothing if there was none.
  void summarize();

 private:
  using Clock = std::chrono::steady_clock;
  struct Phase {
    std::string name;
    double seconds = 0;
    Traffic traffic = {};
  };

  int64_t nanoseconds_between_waits() const;
  void end_phase();
  void clear_bar();
  void print_line(std::string_view prefix, std::string_view message);

  Collective& ranks_;
  int64_t computed_before_ = nanoseconds_between_waits();
  bool on_terminal_;
  bool quiet_ = false;
  bool bar_is_showing_ = false;
  std::vector<Phase> phases_;
  std::string current_phase_;
  Traffic traffic_before_phase_;
  Clock::time_point phase_start_;
  Clock::time_point last_progress_;
};

}  // namespace ratesynth::cli
