#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ratesynth/input/moments.hpp"

namespace ratesynth::input {

// While they are read and sorted, times are nanoseconds since 1970, from the year 1678 to 2261.
constexpr int64_t second_ns = 1'000'000'000;
constexpr int64_t no_time = std::numeric_limits<int64_t>::min();

inline int64_t whole_seconds(int64_t time) {
  return time / second_ns - (time % second_ns < 0 ? 1 : 0);
}

/// `count` units of `unit_ns` since 1970, or `no_time` outside those years.
int64_t time_from_count(int64_t count, int64_t unit_ns);
/// Whether a cell looks like a date, and not like any other number.
bool is_date(std::string_view cell);
/// Whether it looks like a date, or like a Unix time after 1980.
bool is_time(std::string_view cell);

/// How a column spells its times. ISO 8601 reads under any format, as it can mean nothing else.
class TimeFormat {
 public:
  TimeFormat() = default;
  /// From `ReadOptions::time_format`. Throws a `UsageError`.
  explicit TimeFormat(const std::string& name);
  /// The format of most of a column's first cells. Throws a `LineError` if two fit equally well.
  TimeFormat(std::span<const std::string_view> cells, int64_t line);

  /// `no_time` for what is not a time in this format.
  int64_t read(std::string_view cell) const;
  int64_t read(int64_t number) const;
  int64_t read(double number) const;

  /// Why `read` refused a cell, and the cure.
  std::string complaint(std::string_view cell) const;
  const std::string& name() const { return name_; }

 private:
  void detect_numbers(std::vector<double> numbers, int64_t line);
  void detect_patterns(std::span<const std::string_view> cells, int64_t line);

  std::string name_ = "ISO 8601";
  /// Numbers count units of this length, if it is not 0.
  int64_t unit_ns_ = 0;
  /// A smaller count casts doubt on a unit that was only detected.
  int64_t least_count_ = 0;
  bool is_yyyymmdd_ = false;
  bool is_serial_days_ = false;
  /// For the date library, tried in turn.
  std::vector<std::string> patterns_;
};

}  // namespace ratesynth::input
