#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "input/reading_steps.hpp"
#include "input/user_rows.hpp"
#include "ratesynth/core/errors.hpp"

namespace ratesynth::input {
namespace {

/// Collective. Renumbers the items without those that no rank's rows hold.
void drop_unused_items(Collective& ranks, UserRows& users) {
  auto& [rows, events, ids] = users;
  std::vector<uint8_t> is_used_here(ids.size());
  for (const int32_t item : rows.items) is_used_here[item] = 1;
  std::vector<int64_t> is_used(is_used_here.begin(), is_used_here.end());
  ranks.allreduce(is_used, Reduction::max);
  Vocabulary used;
  std::vector<int32_t> numbers(ids.size());
  for (int64_t item = 0; item < ids.size(); ++item) {
    numbers[item] = static_cast<int32_t>(used.size());
    if (is_used[item] != 0) used.push_back(ids[item]);
  }
  if (used.size() < ids.size()) {
    for (int32_t& item : rows.items) item = numbers[item];
    for (int32_t& item : events.items) item = numbers[item];
  }
  ids = std::move(used);
}

/// Collective.
void find_time_span(Collective& ranks, const Events& events, ReadSummary& summary) {
  int64_t earliest = std::numeric_limits<int64_t>::max();
  int64_t latest = std::numeric_limits<int64_t>::min();
  for (int64_t user = 0; user < events.users(); ++user) {
    earliest = std::min(earliest, events.times_of(user).front());
    latest = std::max(latest, events.times_of(user).back());
  }
  summary.earliest = reduce(ranks, earliest, Reduction::min);
  summary.latest = reduce(ranks, latest, Reduction::max);
}

}  // namespace

ReadResult build_reference(Collective& ranks, ParsedRows& parsed, const ReadOptions& options,
                           const std::string& name) {
  ReadSummary summary;
  summary.unrated = parsed.unrated;
  summary.missing_ids = parsed.missing_ids;
  summary.null_like_ids = parsed.null_like_ids;
  summary.histogram = parsed.tally.histogram(ranks);
  UserRows users = gather_user_rows(ranks, parsed, options, summary);

  const std::array counts{&summary.rows,          &summary.unrated,       &summary.repeats,
                          &summary.dropped_pairs, &summary.dropped_users, &summary.events,
                          &summary.missing_ids,   &summary.null_like_ids};
  std::array<int64_t, counts.size()> totals{};
  for (size_t at = 0; at < counts.size(); ++at) totals[at] = *counts[at];
  ranks.allreduce(totals, Reduction::sum);
  for (size_t at = 0; at < counts.size(); ++at) *counts[at] = totals[at];

  if (summary.rows == 0) throw Error(fmt::format("{}: there are no interactions to read", name));
  if (summary.rows == summary.repeats + summary.dropped_pairs) {
    throw Error(fmt::format(
        "{}: no rating is above the threshold of {}, as the highest is {}; lower {}", name,
        options.threshold.value_or(0), summary.histogram.back().highest, option("threshold")));
  }
  if (summary.dropped_pairs > 0) {
    const int64_t read_items = users.item_ids.size();
    drop_unused_items(ranks, users);
    summary.dropped_items = read_items - users.item_ids.size();
  }
  if (options.timeline.times) find_time_span(ranks, users.events, summary);
  ReadResult result{make_reference(ranks, std::move(users.rows), std::move(users.item_ids)),
                    summary};
  result.reference.events = std::move(users.events);
  result.reference.schema = schema_of(options.timeline, result.reference.schema.has(rating_column));
  result.reference.threshold = options.threshold;
  return result;
}

}  // namespace ratesynth::input
