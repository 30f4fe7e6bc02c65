#include "cli/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "ratesynth/core/machine.hpp"
#include "ratesynth/core/options.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::cli {
namespace {

using Seconds = std::chrono::duration<double>;

void print_to(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

}  // namespace

Console::Console(Collective& ranks) : ranks_(ranks), on_terminal_(isatty(STDERR_FILENO) != 0) {}

int64_t Console::nanoseconds_between_waits() const {
  return processor_nanoseconds() - ranks_.traffic().nanoseconds;
}

void Console::end_phase() {
  if (current_phase_.empty()) return;
  auto phase = std::ranges::find(phases_, current_phase_, &Phase::name);
  if (phase == phases_.end()) phase = phases_.insert(phase, {current_phase_});
  phase->seconds += Seconds(Clock::now() - phase_start_).count();
  phase->traffic.calls += ranks_.traffic().calls - traffic_before_phase_.calls;
  phase->traffic.bytes += ranks_.traffic().bytes - traffic_before_phase_.bytes;
  current_phase_.clear();
}

void Console::phase(std::string_view name) {
  end_phase();
  current_phase_ = name;
  traffic_before_phase_ = ranks_.traffic();
  phase_start_ = last_progress_ = Clock::now();
}

void Console::clear_bar() {
  if (bar_is_showing_) print_to(stderr, "\r\033[K");
  bar_is_showing_ = false;
}

void Console::print_line(std::string_view prefix, std::string_view message) {
  if (ranks_.rank() != 0) return;
  clear_bar();
  print_to(stderr, fmt::format("{}{}\n", prefix, spell_options(message, as_flag)));
}

void Console::note(std::string_view message) {
  if (!quiet_) print_line("", message);
}

void Console::warn(std::string_view message) { print_line("warning: ", message); }

void Console::error(std::string_view message) { print_line("error: ", message); }

void Console::result(std::string_view text) {
  if (ranks_.rank() != 0) return;
  clear_bar();
  print_to(stdout, fmt::format("{}\n", text));
}

void Console::progress(int64_t done, int64_t total, std::string_view unit) {
  if (quiet_ || ranks_.rank() != 0 || done <= 0 || total <= 0) return;
  const Clock::time_point now = Clock::now();
  const double elapsed = Seconds(now - phase_start_).count();
  // A log gets a line less often as the job goes on, so that a day's run stays readable.
  const double interval = on_terminal_ ? 0.2 : std::clamp(elapsed / 10, 5.0, 300.0);
  if (Seconds(now - last_progress_).count() < interval) return;
  last_progress_ = now;

  const double share = std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
  const double rate = static_cast<double>(done) / elapsed;
  const std::string figures = fmt::format(
      "{:3.0f}%, {} {}/s, {} left", 100 * share,
      rate < 100 ? fmt::format("{:.2f}", rate) : with_commas(static_cast<int64_t>(rate)), unit,
      duration_text(elapsed / share - elapsed));
  if (!on_terminal_) return print_line("", fmt::format("{}: {}", current_phase_, figures));
  constexpr size_t width = 20;
  const std::string filled(static_cast<size_t>(share * width), '#');
  print_to(stderr, fmt::format("\r{} [{:<{}}] {}\033[K", current_phase_, filled, width, figures));
  bar_is_showing_ = true;
}

void Console::summarize() {
  end_phase();
  const int64_t computed = reduce(ranks_, nanoseconds_between_waits() - computed_before_);
  if (phases_.empty()) return;
  double seconds = 0;
  std::string lines;
  for (const Phase& phase : phases_) {
    seconds += phase.seconds;
    lines += fmt::format("\n  {:<12}{:>12}", phase.name, duration_text(phase.seconds));
    if (ranks_.size() == 1) continue;
    lines += fmt::format("  {}, {}", counted(phase.traffic.calls, "collective"),
                         byte_size(static_cast<double>(phase.traffic.bytes)));
  }
  note(
      fmt::format("took {} on {}, with {} of processor time between waits; rank 0 peaked at {} "
                  "of memory{}",
                  duration_text(seconds), counted(ranks_.size(), "rank"),
                  duration_text(static_cast<double>(computed) / 1e9),
                  byte_size(static_cast<double>(peak_resident_bytes())), lines));
}

}  // namespace ratesynth::cli
