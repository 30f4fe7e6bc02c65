#pragma once

#include <limits>

#include "input/columns/cells.hpp"
#include "ratesynth/input/times.hpp"

namespace ratesynth::input {

// While they are read and sorted, times are nanoseconds since 1970, from the year 1678 to 2261.
constexpr int64_t second_ns = 1'000'000'000;
constexpr int64_t day_ns = 86'400 * second_ns;
constexpr int64_t most_ns = 9'214'646'400 * second_ns;
constexpr int64_t no_time = std::numeric_limits<int64_t>::min();

inline int64_t whole_seconds(int64_t time) {
  return time / second_ns - (time % second_ns < 0 ? 1 : 0);
}

// These four give `no_time` for what is not such a time, or lies outside those years.
int64_t time_from_count(int64_t count, int64_t unit_ns);
int64_t iso_time(std::string_view cell);
/// yyyymmdd, perhaps followed by hh, hhmm, hhmmss or hhmmssSSS.
int64_t yyyymmdd_time(int64_t number);
/// With `may_go_on`, the pattern need only fit the first words.
int64_t pattern_time(std::string_view cell, const char* pattern, bool may_go_on = false);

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
  /// The format of most of a column's first cells. Throws if two fit equally well, unless both
  /// give the same order and `only_orders`.
  TimeFormat(const Texts& cells, std::string_view column_name, bool only_orders);

  /// `no_time` for what is not a time in this format.
  int64_t read(std::string_view cell) const;
  int64_t read(int64_t number) const;
  int64_t read(double number) const;
  const std::string& name() const { return name_; }

 private:
  void detect_unit(double median);
  void detect_patterns(const Texts& cells);

  std::string name_ = "ISO 8601";
  /// Numbers count units of this length, if it is not 0.
  int64_t unit_ns_ = 0;
  int64_t count_in_1970_ = 0;
  /// A smaller count casts doubt on a unit that was only detected.
  int64_t least_count_ = 0;
  bool is_yyyymmdd_ = false;
  /// For the date library, tried in turn.
  std::vector<std::string> patterns_;
};

}  // namespace ratesynth::input
