#include "input/user_events.hpp"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "input/times.hpp"

namespace ratesynth::input {
namespace {

bool is_earlier(const EventEntry& a, const EventEntry& b) {
  return std::tie(a.time, a.place) < std::tie(b.time, b.place);
}

/// The last users to have read and kept an item, and the highest rating that the latter kept.
struct ItemUse {
  int64_t read_by = -1;
  int64_t kept_by = -1;
  float rating = 0;
};

}  // namespace

void settle_events(std::span<EventEntry> entries, std::span<const int64_t> offsets,
                   const ReadOptions& options, UserRows& users, ReadSummary& counts) {
  Events& events = users.events;
  Interactions& rows = users.rows;
  events.items.reserve(entries.size());
  if (options.timeline.times) events.times().reserve(entries.size());
  if (options.keep_ratings) events.ratings().reserve(entries.size());
  std::vector<ItemUse> uses(users.item_ids.size());
  int64_t pairs = 0;
  for (int64_t user = 0; user + 1 < std::ssize(offsets); ++user) {
    const auto row = entries.subspan(offsets[user], offsets[user + 1] - offsets[user]);
    if (!std::ranges::is_sorted(row, is_earlier)) std::ranges::stable_sort(row, is_earlier);
    for (const EventEntry& entry : row) {
      const auto item = static_cast<int32_t>(entry.item_and_kept >> 1);
      ItemUse& use = uses[item];
      pairs += std::exchange(use.read_by, user) != user ? 1 : 0;
      if ((entry.item_and_kept & 1) == 0) continue;
      const bool is_first = std::exchange(use.kept_by, user) != user;
      if (!is_first && !options.timeline.repeats) continue;
      if (is_first) rows.items.push_back(item);
      use.rating = is_first ? entry.rating : std::max(use.rating, entry.rating);
      events.items.push_back(item);
      if (options.timeline.times) events.times().push_back(whole_seconds(entry.time));
      if (options.keep_ratings) events.ratings().push_back(entry.rating);
    }
    const auto items = std::span(rows.items).subspan(rows.size());
    if (items.empty()) continue;
    std::ranges::sort(items);
    if (options.keep_ratings) {
      for (const int32_t item : items) rows.values.push_back(uses[item].rating);
    }
    rows.offsets.push_back(std::ssize(rows.items));
    events.offsets.push_back(std::ssize(events.items));
  }
  counts.rows += std::ssize(entries);
  counts.repeats += std::ssize(entries) - pairs;
  counts.dropped_pairs += pairs - rows.size();
  counts.dropped_users += std::ssize(offsets) - std::ssize(rows.offsets);
  counts.events += events.size();
}

}  // namespace ratesynth::input
