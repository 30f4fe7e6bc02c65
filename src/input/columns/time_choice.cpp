// Finds the column of times.

#include <set>

#include "input/columns/choice.hpp"

namespace ratesynth::input {
namespace {

Texts time_cells(const Sample& sample, size_t column, const Dialect& dialect) {
  return dialect.has_lists ? entries_of(sample.cells(column), list_values) : sample.cells(column);
}

bool looks_like_times(const Sample& sample, size_t column, const Dialect& dialect) {
  // Under a name that says nothing of time, a large number is more likely an id.
  const std::string_view name = dialect.name_of(column);
  const bool may_count = name.empty() || is_numeral(name) || hints_at_time(name);
  return (may_count || sample.may_hold_times(column)) &&
         mostly(time_cells(sample, column, dialect), may_count ? is_time : is_date);
}

/// Whether `days` holds only the dates, in some time zone, of what `times` holds.
bool are_dates_of(const Texts& days, const Texts& times) try {
  const TimeFormat day_format(days, {}, true);
  const TimeFormat time_format(times, {}, true);
  size_t agreeing = 0;
  for (size_t row = 0; row < std::min(days.size(), times.size()); ++row) {
    const int64_t day = day_format.read(days[row]);
    const int64_t time = time_format.read(times[row]);
    agreeing +=
        day % day_ns == 0 && time % day_ns != 0 && std::abs(day / day_ns - time / day_ns) <= 1;
  }
  return 2 * agreeing > days.size();
} catch (const Error&) {
  return false;
}

/// By their names, or else by their look. A date gives way to the same time in full.
Positions time_candidates(const Sample& sample, bool are_read, const Dialect& dialect) {
  Positions free;
  Positions likely;
  for (size_t column = 0; column < dialect.width(); ++column) {
    if (dialect.holds_id_or_rating(column) || dialect.keeps(column)) continue;
    free.push_back(column);
    if (looks_like_times(sample, column, dialect)) likely.push_back(column);
  }
  Positions named = candidates_for(Role::time, free, dialect);
  if (named.empty() || (!likely.empty() && meaning_of(dialect.name_of(named[0])).fit == Fit::loose))
    named = likely;
  if (!are_read) return named;
  std::set<size_t> candidates;
  for (const size_t column : named) {
    Positions finer = likely;
    std::erase_if(finer, [&](size_t other) {
      return other == column ||
             !are_dates_of(time_cells(sample, column, dialect), time_cells(sample, other, dialect));
    });
    if (finer.empty()) finer = {column};
    candidates.insert(finer.begin(), finer.end());
  }
  return {candidates.begin(), candidates.end()};
}

/// Whether a column gives each user or each item one time, as `signup_date` would.
bool describes_ids(const Sample& sample, size_t column, const Dialect& dialect) {
  constexpr int64_t least_repeats = 5;
  const Texts times = sample.cells(column);
  const std::string_view name = dialect.name_of(column);
  if (name.empty() || meaning_of(name).role == Role::time || column >= dialect.most_fields)
    return false;
  return repeats_alike(sample.cells(dialect.user_column), times) >= least_repeats ||
         repeats_alike(sample.cells(dialect.item_column), times) >= least_repeats;
}

}  // namespace

void choose_times(const Sample& sample, const ReadOptions& options, Dialect& dialect) {
  const Timeline& timeline = options.timeline;
  const bool is_told = dialect.time_column != no_column;
  if (is_told && dialect.holds_id_or_rating(dialect.time_column)) {
    fail("{} names the column of the user, the item or the rating; see {}", option("time_column"),
         option("columns"));
  }
  Positions columns;
  if (is_told) columns = {dialect.time_column};
  if (options.time_column.empty()) columns = time_candidates(sample, timeline.order, dialect);
  if (!timeline.times && !columns.empty()) dialect.unused_time_column = columns[0];
  if (!timeline.order) return;
  if (columns.empty()) {
    // The rows of blocks are in the order of the items.
    if (!timeline.times && options.layout != Layout::blocks) return;
    fail("{} needs times, but no column has their name or look; name it with {}",
         options.order_option(), option("time_column"));
  }
  if (columns.size() > 1 || (!is_told && describes_ids(sample, columns[0], dialect))) {
    const auto choose = [](const std::string& word) { return option("time_column", word); };
    fail(
        "cannot tell when the events happened; choose, or pass {} with {} for the order of the "
        "rows{}",
        option("keep_order"), choose("none"), listed_candidates(columns, sample, dialect, choose));
  }
  dialect.time_column = columns[0];
  dialect.time_format = at_line(sample.rows.empty() ? 1 : sample.rows[0].line, [&] {
    if (!options.time_format.empty()) return TimeFormat(options.time_format);
    return TimeFormat(time_cells(sample, columns[0], dialect), dialect.name_of(columns[0]),
                      !timeline.times);
  });
}

}  // namespace ratesynth::input
