#include "input/times.hpp"

// GCC 12 sees an unset variable in the library's parser, on a path where the stream has failed.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <date/date.h>
#pragma GCC diagnostic pop

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <sstream>

#include <cstdio>
#include <tuple>
#include "input/line_error.hpp"
#include "input/numbers.hpp"

namespace ratesynth::input {
namespace {

/// 2262 begins this many seconds after 1970.
constexpr int64_t most_seconds = 9'214'646'400;

struct TimeUnit {
  std::string_view name;
  std::string_view short_name;
  int64_t ns;
};
constexpr std::array<TimeUnit, 4> time_units{{{"seconds", "s", second_ns},
                                              {"milliseconds", "ms", 1'000'000},
                                              {"microseconds", "us", 1'000},
                                              {"nanoseconds", "ns", 1}}};

constexpr std::array numeric_dates{"%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y",
                                   "%d.%m.%Y", "%m.%d.%Y", "%d-%m-%Y", "%m-%d-%Y"};
constexpr std::array worded_dates{"%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y"};
constexpr std::array clock_patterns{"", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"};

/// Spreadsheets count days from the end of 1899.
constexpr std::string_view serial_days = "spreadsheet";
constexpr double serial_day_of_1970 = 25'569;

/// Spreadsheets also group the digits of a Unix time.
std::optional<double> number_of_time(std::string_view cell) {
  if (const auto number = plain_number(cell)) return number;
  const auto [with_point, with_comma] = readings_of(cell);
  if (with_point && with_comma && with_point != with_comma) return std::nullopt;
  return with_point ? with_point : with_comma;
}

/// A time by its parts, any of which may be out of range.
struct CivilTime {
  int64_t year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0, ns = 0;
  int64_t offset_minutes = 0;

  int64_t time() const {
    const auto ymd = date::year(static_cast<int>(year)) / date::month(month) / date::day(day);
    // ISO 8601 allows 24:00 and leap seconds.
    if (!ymd.ok() || hour * 60 + minute > 24 * 60 || minute > 59 || second > 60) return no_time;
    const int64_t days = date::sys_days(ymd).time_since_epoch().count();
    const int64_t whole = time_from_count(
        ((days * 24 + hour) * 60 + minute - offset_minutes) * 60 + second, second_ns);
    return whole == no_time ? no_time : whole + ns;
  }
};

/// Takes marks and digits from the start of a text.
struct TimeScanner {
  std::string_view rest;

  bool take(char mark) {
    if (rest.empty() || rest[0] != mark) return false;
    rest.remove_prefix(1);
    return true;
  }
  bool take_digits(size_t count, int64_t& value) {
    if (rest.size() < count) return false;
    int64_t sum = 0;
    for (const char digit : rest.substr(0, count)) {
      if (digit < '0' || digit > '9') return false;
      sum = 10 * sum + (digit - '0');
    }
    rest.remove_prefix(count);
    value = sum;
    return true;
  }
  int64_t take_fraction_ns() {
    int64_t ns = 0;
    for (int64_t digit = 0, place = second_ns / 10; take_digits(1, digit); place /= 10) {
      ns += digit * place;
    }
    return ns;
  }
};

/// The date library's own parser goes through a stream, and is many times slower.
int64_t iso_time(std::string_view cell) {
  TimeScanner text{cell};
  CivilTime civil;
  if (!text.take_digits(4, civil.year)) return no_time;
  const bool has_marks = text.take('-');
  const auto take_part = [&](char mark, int64_t& value) {
    return (!has_marks || text.take(mark)) && text.take_digits(2, value);
  };
  if (!text.take_digits(2, civil.month) || !take_part('-', civil.day)) return no_time;
  if (text.rest.empty()) return has_marks ? civil.time() : no_time;
  if (!(text.take('T') || text.take(' ')) || !text.take_digits(2, civil.hour) ||
      !take_part(':', civil.minute) || text.rest == ":") {
    return no_time;
  }
  if (take_part(':', civil.second) && (text.take('.') || text.take(','))) {
    civil.ns = text.take_fraction_ns();
  }
  text.take(' ');
  if (text.rest == "Z" || text.rest == "UTC" || text.rest == "GMT") return civil.time();
  if (const int sign = text.take('+') ? 1 : text.take('-') ? -1 : 0; sign != 0) {
    int64_t hours = 0;
    int64_t minutes = 0;
    if (!text.take_digits(2, hours) || hours > 23) return no_time;
    text.take(':');
    if (text.take_digits(2, minutes) && minutes > 59) return no_time;
    civil.offset_minutes = sign * (60 * hours + minutes);
  }
  return text.rest.empty() ? civil.time() : no_time;
}

/// yyyymmdd, perhaps followed by hh, hhmm or hhmmss.
int64_t yyyymmdd_time(int64_t number) {
  if (number < 1900'00'00) return no_time;
  while (number < 1000'00'00'00'00'00) number *= 100;
  CivilTime civil;
  for (int64_t* part : {&civil.second, &civil.minute, &civil.hour, &civil.day, &civil.month}) {
    *part = number % 100;
    number /= 100;
  }
  civil.year = number;
  return number >= 1900 && number < 2100 ? civil.time() : no_time;
}

bool is_yyyymmdd(double number) {
  return number > 0 && number < 1e14 && number == std::floor(number) &&
         yyyymmdd_time(static_cast<int64_t>(number)) != no_time;
}

int64_t pattern_time(std::string_view cell, const char* pattern, bool may_go_on = false) {
  thread_local std::istringstream stream;
  stream.clear();
  stream.str(std::string(cell));
  date::fields<std::chrono::nanoseconds> fields;
  fields.has_tod = true;
  std::string zone;
  auto offset = std::chrono::minutes::min();
  if (date::from_stream(stream, pattern, fields, &zone, &offset).fail()) return no_time;
  const int next = stream.rdbuf()->sgetc();
  if (next != EOF && !(may_go_on && (next == ' ' || next == ',' || next == 'T'))) return no_time;
  if (offset == std::chrono::minutes::min()) {
    // A zone's letters do not tell its offset: CST is in use on three continents.
    if (!zone.empty() && zone != "UTC" && zone != "GMT" && zone != "Z") return no_time;
    offset = {};
  }
  const auto& [ymd, clock] = std::tie(fields.ymd, fields.tod);
  return CivilTime{int{ymd.year()},
                   unsigned{ymd.month()},
                   unsigned{ymd.day()},
                   clock.hours().count(),
                   clock.minutes().count(),
                   clock.seconds().count(),
                   clock.subseconds().count(),
                   offset.count()}
      .time();
}

}  // namespace

int64_t time_from_count(int64_t count, int64_t unit_ns) {
  constexpr int64_t most_ns = most_seconds * second_ns;
  int64_t ns = 0;
  return __builtin_mul_overflow(count, unit_ns, &ns) || ns >= most_ns || ns < -most_ns ? no_time
                                                                                       : ns;
}

std::string time_text(int64_t unix_seconds) {
  return date::format("%F %T", date::sys_seconds(std::chrono::seconds(unix_seconds)));
}

std::optional<int64_t> parse_time(std::string_view text) {
  int64_t time = no_time;
  try {
    time = TimeFormat(std::span(&text, 1), 0).read(text);
  } catch (const LineError&) {
    // Day and month could be either.
  }
  if (time == no_time) return std::nullopt;
  return std::chrono::floor<std::chrono::seconds>(std::chrono::nanoseconds(time)).count();
}

bool is_date(std::string_view cell) {
  if (const auto number = plain_number(cell)) return is_yyyymmdd(*number);
  if (cell.size() > 40 || !has_digit(cell) || cell.find_first_of("-/.T ") == cell.npos)
    return false;
  // Two-digit years count here, though no pattern is guessed for them.
  const auto fits = [&](const char* pattern) {
    return pattern_time(cell, pattern, true) != no_time;
  };
  return iso_time(cell) != no_time || std::ranges::any_of(numeric_dates, fits) ||
         std::ranges::any_of(worded_dates, fits) ||
         std::ranges::any_of(std::array{"%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y"}, fits);
}

bool is_time(std::string_view cell) {
  constexpr double year_1980 = 315'532'800;
  return number_of_time(cell).value_or(0) >= year_1980 || is_date(cell);
}

TimeFormat::TimeFormat(const std::string& name) : name_(name) {
  for (const TimeUnit& unit : time_units) {
    if (name == unit.name || name == unit.short_name) unit_ns_ = unit.ns;
  }
  if (name == "%s" || name == serial_days) unit_ns_ = second_ns;
  is_serial_days_ = name == serial_days;
  if (unit_ns_ != 0) return;
  if (name.find('%') == name.npos) {
    throw UsageError(
        option("time_format") +
        " takes seconds, milliseconds, microseconds, nanoseconds, spreadsheet or a pattern as for "
        "strptime, such as '%d/%m/%Y %H:%M'");
  }
  // As in Python. Here %S takes the fraction too, and an offset with a colon is %Ez.
  std::string pattern = name;
  if (const size_t at = pattern.find("%S.%f"); at != pattern.npos) pattern.erase(at + 2, 3);
  patterns_ = {pattern};
  if (const size_t at = pattern.find("%z"); at != pattern.npos) {
    patterns_.push_back(pattern.insert(at + 1, "E"));
  }
}

TimeFormat::TimeFormat(std::span<const std::string_view> cells, int64_t line) {
  std::vector<double> numbers;
  std::vector<std::string_view> others;
  for (const std::string_view cell : cells) {
    if (iso_time(cell) != no_time || is_not_available(cell)) continue;
    if (const auto number = number_of_time(cell)) {
      numbers.push_back(std::abs(*number));
    } else {
      others.push_back(cell);
    }
  }
  if (others.size() > numbers.size()) {
    detect_patterns(others, line);
  } else if (!numbers.empty()) {
    detect_numbers(std::move(numbers), line);
  }
}

void TimeFormat::detect_numbers(std::vector<double> numbers, int64_t line) {
  is_yyyymmdd_ = 2 * std::ranges::count_if(numbers, is_yyyymmdd) > std::ssize(numbers);
  name_ = "yyyymmdd";
  if (is_yyyymmdd_) return;
  std::ranges::sort(numbers);
  // From 1982 to 2050.
  if (numbers.front() >= 30'000 && numbers.back() <= 55'000) {
    throw LineError(
        line,
        fmt::format("the time {} could count seconds, or days as spreadsheets do; pass {} or {}",
                    numbers.front(), option("time_format", "seconds"),
                    option("time_format", serial_days)));
  }
  const double median = numbers[numbers.size() / 2];
  // The longest unit that keeps the times before 2262.
  for (const TimeUnit& unit : time_units) {
    name_ = unit.name;
    unit_ns_ = unit.ns;
    const int64_t most_count = most_seconds * (second_ns / unit.ns);
    if (median < static_cast<double>(most_count) || unit.ns == 1) return;
    least_count_ = most_count;
  }
}

void TimeFormat::detect_patterns(std::span<const std::string_view> cells, int64_t line) {
  std::vector<std::string> dates(numeric_dates.begin(), numeric_dates.end());
  dates.insert(dates.end(), worded_dates.begin(), worded_dates.end());
  int64_t most_read = 0;
  std::string rival;
  for (const std::string& date : dates) {
    TimeFormat trial;
    for (const char* clock : clock_patterns) trial.patterns_.push_back(date + clock);
    const auto fitting = std::ranges::find_if(trial.patterns_, [&](const std::string& pattern) {
      return pattern_time(cells[0], pattern.c_str()) != no_time;
    });
    trial.name_ = fitting != trial.patterns_.end() ? *fitting : date;
    const int64_t count =
        std::ranges::count_if(cells, [&](auto cell) { return trial.read(cell) != no_time; });
    if (count > most_read) {
      *this = trial;
      most_read = count;
      rival.clear();
    } else if (count == most_read && count > 0) {
      rival = trial.name_;
    }
  }
  if (rival.empty()) return;
  throw LineError(line, fmt::format("in the date {}, day and month could be either; pass {} or {}",
                                    shown(cells[0]), option("time_format", "'" + name_ + "'"),
                                    option("time_format", "'" + rival + "'")));
}

int64_t TimeFormat::read(int64_t number) const {
  if (is_yyyymmdd_) return yyyymmdd_time(number);
  if (is_serial_days_) return read(static_cast<double>(number));
  if (!patterns_.empty()) return read(std::string_view(std::to_string(number)));
  if (unit_ns_ == 0 || (number < least_count_ && number > -least_count_)) return no_time;
  return time_from_count(number, unit_ns_);
}

int64_t TimeFormat::read(double number) const {
  if (is_serial_days_) number = std::round((number - serial_day_of_1970) * 86'400);
  const double whole = std::floor(number);
  if (!(std::abs(whole) < 0x1p63) || (unit_ns_ == 0 && whole != number)) return no_time;
  const auto count = static_cast<int64_t>(whole);
  const int64_t time = is_serial_days_ ? time_from_count(count, second_ns) : read(count);
  if (time == no_time) return no_time;
  return time + static_cast<int64_t>((number - whole) * static_cast<double>(unit_ns_));
}

int64_t TimeFormat::read(std::string_view cell) const {
  if (unit_ns_ != 0 || is_yyyymmdd_) {
    int64_t whole = 0;
    const auto [stop, error] = std::from_chars(cell.data(), cell.data() + cell.size(), whole);
    if (error == std::errc() && stop == cell.data() + cell.size()) return read(whole);
    if (const auto number = number_of_time(cell)) return read(*number);
  }
  for (const std::string& pattern : patterns_) {
    if (const int64_t time = pattern_time(cell, pattern.c_str()); time != no_time) return time;
  }
  return iso_time(cell);
}

std::string TimeFormat::complaint(std::string_view cell) const {
  if (is_not_available(cell))
    return "the time is missing, so the event has no place in the order; see " +
           option("time_column");
  return fmt::format(
      "cannot read {} as a time in {}, before the year 2262; give the format, as in {} or {}, or "
      "another {}",
      shown(cell), name_, option("time_format", "'%d/%m/%y %H:%M'"),
      option("time_format", "milliseconds"), option("time_column"));
}

}  // namespace ratesynth::input
