#pragma once

#include "columns/order/order.hpp"

namespace ratesynth::columns {

/// The bits of a day in `Clock::cells`.
constexpr int day_bits = 16;

/// Converts between three measures of time. *Ticks* count from the start of the model's span. *Even
/// time* has the same range, but runs as fast as the hour of the week is busy, so that it has no
/// rhythm. *Moments* count the traffic so far, so that all are equally busy.
class Clock {
 public:
  Clock(const Timing& timing, const Rhythm& rhythm);

  double even_time_at(double ticks) const;
  int32_t moment_at(double ticks) const;

  /// The end of the span's last grain.
  int64_t last_tick;
  /// In ticks. A shorter gap does not end a session.
  int64_t session_gap;
  int64_t paces;
  /// Of the periods, in even time.
  std::vector<float> ends;
  /// Where each cell of moments begins, and the last ends. In ticks, or with a rhythm in days from
  /// the start of its first week, and then the share of that day's traffic.
  std::vector<int32_t> cells;
  /// With a rhythm, for each weekday: the seconds that part its traffic into `codes_in_a_row`.
  std::vector<int32_t> hours;

 private:
  double weeks_at(double ticks) const;

  int64_t lead_;
  /// The share of a week's traffic before each hour, and 1.
  std::vector<double> before_hours_{0};
};

}  // namespace ratesynth::columns
