// Works out how a column spells its times, and reads them.

#include <array>
#include <charconv>
#include <cmath>

#include "input/columns/times.hpp"
#include "input/errors.hpp"

namespace ratesynth::input {
namespace {

struct TimeUnit {
  std::string_view name;
  std::string_view short_name;
  int64_t ns;
  int64_t count_in_1970 = 0;
};
/// Only the first four are ever detected. Spreadsheets count days from 1899, and .NET from year 1.
constexpr std::array<TimeUnit, 7> time_units{{{"seconds", "s", second_ns},
                                              {"milliseconds", "ms", 1'000'000},
                                              {"microseconds", "us", 1'000},
                                              {"nanoseconds", "ns", 1},
                                              {"days", "d", day_ns},
                                              {"spreadsheet", "spreadsheet", day_ns, 25'569},
                                              {"ticks", "ticks", 100, 621'355'968'000'000'000}}};

constexpr std::array date_patterns{
    "%Y/%m/%d",          "%Y.%m.%d",         "%Y-%m-%d", "%d/%m/%Y",     "%m/%d/%Y",
    "%d.%m.%Y",          "%m.%d.%Y",         "%d-%m-%Y", "%m-%d-%Y",     "%d %b %Y",
    "%d-%b-%Y",          "%b %d, %Y",        "%b %d %Y", "%a, %d %b %Y", "%a %b %d %T %Y",
    "%a %b %d %T %z %Y", "%a %b %d %T %Z %Y"};
constexpr std::array clock_patterns{
    "",           " %H:%M",        " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p",
    ", %I:%M %p", ", %I:%M:%S %p", " %T %z",    " %T %Z"};

/// Spreadsheets also group the digits of a Unix time.
std::optional<double> number_of_time(std::string_view cell) {
  if (const auto number = plain_number(cell)) return number;
  const Readings readings = readings_of(cell);
  return readings.disagree() ? std::nullopt : readings.either();
}

bool is_yyyymmdd(double number) {
  return number > 0 && number < 1e17 && number == std::floor(number) &&
         yyyymmdd_time(static_cast<int64_t>(number)) != no_time;
}

/// The format that sorted numbers fit as well as they fit Unix times, if any.
std::string rival_format(const std::vector<double>& numbers, const std::string& column_name) {
  const double lowest = numbers.front();
  const double highest = numbers.back();
  // Both ranges run from about 1980 to 2050.
  if (lowest >= 30'000 && highest <= 55'000) return "spreadsheet";
  if (lowest >= 6.24e17 && highest <= 6.47e17) return "ticks";
  const bool names_days = contains(column_name, "day") || contains(column_name, "date");
  if (names_days && highest < 100'000) return "days";
  const size_t digits = fmt::format("{:.0f}", highest).size();
  const auto is_short_date = [&](double number) {
    return is_yyyymmdd(20 * std::pow(10, digits) + number);
  };
  // Today's Unix seconds have ten digits too, and those of a busy minute may all pass for dates.
  if (digits < 6 || digits > 12 || (digits == 10 && lowest < 2e9)) return {};
  if (!std::ranges::all_of(numbers, is_short_date)) return {};
  return fmt::format("'{}'", std::string_view("%y%m%d%H%M%S").substr(0, digits));
}

}  // namespace

std::optional<int64_t> parse_time(std::string_view text) try {
  const int64_t time = TimeFormat({text}, {}, false).read(text);
  return time == no_time ? std::nullopt : std::optional(whole_seconds(time));
} catch (const Error&) {
  return std::nullopt;
}

bool is_date(std::string_view cell) {
  if (const auto number = plain_number(cell)) return is_yyyymmdd(*number);
  if (cell.size() > 40 || !has_digit(cell) || cell.find_first_of("-/.T ") == cell.npos)
    return false;
  const auto fits = [&](const char* pattern) {
    return pattern_time(cell, pattern, true) != no_time;
  };
  // Two-digit years count here, though no pattern is guessed for them.
  return iso_time(cell) != no_time || std::ranges::any_of(date_patterns, fits) ||
         std::ranges::any_of(std::array{"%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y"}, fits);
}

bool is_time(std::string_view cell) {
  constexpr double year_1980 = 315'532'800;
  return number_of_time(cell).value_or(0) >= year_1980 || is_date(cell);
}

TimeFormat::TimeFormat(const std::string& name) : name_(name == "%s" ? "seconds" : name) {
  for (const TimeUnit& unit : time_units) {
    if (name_ != unit.name && name_ != unit.short_name) continue;
    unit_ns_ = unit.ns;
    count_in_1970_ = unit.count_in_1970;
    return;
  }
  if (!contains(name, "%")) {
    throw UsageError(option("time_format") +
                     " takes seconds, milliseconds, microseconds, nanoseconds, days, spreadsheet, "
                     "ticks or a pattern as for strptime, such as '%d/%m/%Y %H:%M'");
  }
  // As in Python. Here %S takes the fraction too, and an offset with a colon is %Ez.
  std::string pattern = name;
  if (const size_t at = pattern.find("%S.%f"); at != pattern.npos) pattern.erase(at + 2, 3);
  patterns_ = {pattern};
  if (const size_t at = pattern.find("%z"); at != pattern.npos)
    patterns_.push_back(pattern.insert(at + 1, "E"));
}

TimeFormat::TimeFormat(const Texts& cells, std::string_view column_name, bool only_orders) {
  std::vector<double> numbers;
  Texts others;
  for (const std::string_view cell : cells) {
    if (iso_time(cell) != no_time || is_not_available(cell)) continue;
    if (const auto number = number_of_time(cell)) {
      numbers.push_back(std::abs(*number));
    } else {
      others.push_back(cell);
    }
  }
  if (others.size() > numbers.size()) {
    detect_patterns(others);
  } else if (2 * std::ranges::count_if(numbers, is_yyyymmdd) > std::ssize(numbers)) {
    is_yyyymmdd_ = true;
    name_ = "yyyymmdd";
  } else if (!numbers.empty()) {
    std::ranges::sort(numbers);
    detect_unit(numbers[numbers.size() / 2]);
    const std::string rival = rival_format(numbers, lower_case(column_name));
    if (rival.empty() || only_orders) return;
    fail("the time {:.0f} could be read in two ways; pass {} or {}", numbers.front(),
         option("time_format", name_), option("time_format", rival));
  }
}

/// Takes the longest unit that keeps the times before 2262.
void TimeFormat::detect_unit(double median) {
  for (const TimeUnit& unit : time_units) {
    name_ = unit.name;
    unit_ns_ = unit.ns;
    const int64_t most_count = most_ns / unit.ns;
    if (median < static_cast<double>(most_count) || unit.ns == 1) return;
    least_count_ = most_count;
  }
}

void TimeFormat::detect_patterns(const Texts& cells) {
  int64_t most_read = 0;
  std::string rival;
  for (const std::string date : date_patterns) {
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
  fail("in the date {}, day and month could be either; pass {} or {}", shown(cells[0]),
       option("time_format", "'" + name_ + "'"), option("time_format", "'" + rival + "'"));
}

int64_t TimeFormat::read(int64_t number) const {
  if (is_yyyymmdd_) return yyyymmdd_time(number);
  if (!patterns_.empty()) return read(std::string_view(std::to_string(number)));
  if (unit_ns_ == 0 || (number < least_count_ && number > -least_count_)) return no_time;
  if (__builtin_sub_overflow(number, count_in_1970_, &number)) return no_time;
  return time_from_count(number, unit_ns_);
}

int64_t TimeFormat::read(double number) const {
  const double whole = std::floor(number);
  if (!(std::abs(whole) < 0x1p63) || (unit_ns_ == 0 && whole != number)) return no_time;
  const int64_t time = read(static_cast<int64_t>(whole));
  if (time == no_time) return no_time;
  // A day's fraction is printed too short to mean more than a second.
  if (unit_ns_ == day_ns) return time + std::llround((number - whole) * 86'400) * second_ns;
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

}  // namespace ratesynth::input
