// Dates and times of day, as nanoseconds.

// GCC 12 sees an unset variable in the library's parser, on a path where the stream has failed.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <date/date.h>
#pragma GCC diagnostic pop

#include <sstream>
#include <utility>

#include "input/columns/times.hpp"

namespace ratesynth::input {
namespace {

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

}  // namespace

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
  if (!(text.take('T') || text.take('t') || text.take(' ')) || !text.take_digits(2, civil.hour))
    return no_time;
  if (text.rest.empty()) return civil.time();
  if (!take_part(':', civil.minute) || text.rest == ":") return no_time;
  if (take_part(':', civil.second) && (text.take('.') || text.take(',')))
    civil.ns = text.take_fraction_ns();
  text.take(' ');
  if (text.rest == "Z" || text.rest == "z" || text.rest == "UTC" || text.rest == "GMT")
    return civil.time();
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

int64_t yyyymmdd_time(int64_t number) {
  if (number < 1900'00'00) return no_time;
  CivilTime civil;
  if (number >= 1000'00'00'00'00'00'000)
    civil.ns = std::exchange(number, number / 1000) % 1000 * 1'000'000;
  while (number < 1000'00'00'00'00'00) number *= 100;
  for (int64_t* part : {&civil.second, &civil.minute, &civil.hour, &civil.day, &civil.month}) {
    *part = number % 100;
    number /= 100;
  }
  civil.year = number;
  return number >= 1900 && number < 2100 ? civil.time() : no_time;
}

int64_t pattern_time(std::string_view cell, const char* pattern, bool may_go_on) {
  thread_local std::istringstream stream;
  stream.clear();
  std::string text(cell);
  // Newer locales put a narrow no-break space before AM.
  if (const size_t at = text.find("\xe2\x80\xaf"); at != text.npos) text.replace(at, 3, " ");
  stream.str(text);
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
  if (!fields.ymd.ok() || !fields.tod.in_conventional_range()) return no_time;
  const int64_t day =
      time_from_count(date::sys_days(fields.ymd).time_since_epoch().count(), day_ns);
  return day == no_time ? no_time : day + (fields.tod.to_duration() - offset).count();
}

int64_t time_from_count(int64_t count, int64_t unit_ns) {
  int64_t ns = 0;
  return __builtin_mul_overflow(count, unit_ns, &ns) || ns >= most_ns || ns < -most_ns ? no_time
                                                                                       : ns;
}

std::string time_text(int64_t unix_seconds) {
  return date::format("%F %T", date::sys_seconds(std::chrono::seconds(unix_seconds)));
}

}  // namespace ratesynth::input
