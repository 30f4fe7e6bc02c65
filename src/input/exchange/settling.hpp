// Turns each user's entries into a row of the reference, and into events.

#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include "input/columns/times.hpp"
#include "input/exchange/parsed_rows.hpp"

namespace ratesynth::input {

/// The last users to have read and kept an item, and the highest rating that the latter kept.
struct ItemUse {
  int32_t read_by = -1;
  int32_t kept_by = -1;
  float rating = 0;
};

/// Adds a user with these entries, and their columns. Kept ones hold the numbers of their cells.
inline void add_events(std::span<const uint64_t* const> kept, const ParsedRows& parsed,
                       Events& events) {
  for (const uint64_t* entry : kept) events.items.push_back(static_cast<int32_t>(*entry >> 33));
  events.offsets.push_back(std::ssize(events.items));
  const auto copy = [&](auto& values, auto value_of) {
    for (const uint64_t* entry : kept) values.push_back(value_of(entry));
  };
  if (parsed.schema.has(rating_column))
    copy(events.ratings(), [](const uint64_t* entry) { return from_sortable_bits(*entry); });
  if (parsed.schema.has(time_column))
    copy(events.times(), [](const uint64_t* entry) { return whole_seconds(entry[2]); });
  for (size_t place = 0; place < parsed.kept.size(); ++place) {
    copy(events.values<int32_t>({parsed.kept[place].name, Kind::category}),
         [&](const uint64_t* entry) { return static_cast<int32_t>(entry[3 + place]); });
  }
}

/// Fills the rows without the dropped pairs and empty users, and returns the number of distinct
/// pairs, dropped or not. Of an item's repeats, the greatest entry counts.
template <class Word>
int64_t settle_pairs(UserEntries<Word>& entries, Interactions& rows) {
  constexpr int rating_bits = UserEntries<Word>::rating_bits;
  const auto resize = [&](size_t count) {
    reserve_in_huge_pages(rows.items, count);
    rows.items.resize(count);
    if (rating_bits == 0) return;
    reserve_in_huge_pages(rows.values, count);
    rows.values.resize(count);
  };
  size_t most_kept = 0;
  for (const Word entry : entries.words) most_kept += entry >> rating_bits & 1;
  resize(most_kept + 1);

  const hwy::Sorter sort;
  int64_t pairs = 0;
  int64_t kept = 0;
  for (size_t user = 0; user + 1 < entries.offsets.size(); ++user) {
    Word* entry = entries.words.data() + entries.offsets[user];
    Word* const end = entries.words.data() + entries.offsets[user + 1];
    if (!std::is_sorted(entry, end)) sort(entry, end - entry, hwy::SortAscending());
    for (; entry < end; ++entry, ++pairs) {
      const Word item = *entry >> entries.item_shift;
      while (entry + 1 < end && entry[1] >> entries.item_shift == item) ++entry;
      // Writing first and counting after spares a branch that no processor could predict.
      rows.items[kept] = static_cast<int32_t>(item);
      if constexpr (rating_bits != 0) rows.values[kept] = from_sortable_bits(*entry);
      kept += *entry >> rating_bits & 1;
    }
    if (kept > rows.size()) rows.offsets.push_back(kept);
  }
  resize(kept);
  return pairs;
}

/// The same for rows that keep their order. It fills the events too.
inline int64_t settle_events(const UserEntries<uint64_t>& entries, const ParsedRows& parsed,
                             Reference& reference) {
  Interactions& rows = reference.rows;
  const int64_t width = parsed.entry_words();
  const size_t most_events = entries.words.size() / width;
  reference.events.items.reserve(most_events);
  for (const ColumnSpec& spec : parsed.schema.columns)
    std::visit([&](auto& values) { values.reserve(most_events); }, reference.events.column(spec));
  const bool keeps_ratings = parsed.schema.has(rating_column);
  // By time, and then by place.
  const auto when = [](const uint64_t* entry) {
    return std::pair<int64_t, uint64_t>(entry[2], entry[1]);
  };
  std::vector<ItemUse> uses(reference.item_ids.size());
  std::vector<const uint64_t*> sorted;
  std::vector<const uint64_t*> kept;
  int64_t pairs = 0;
  for (int32_t user = 0; user + 1 < std::ssize(entries.offsets); ++user) {
    sorted.clear();
    kept.clear();
    for (int64_t at = entries.offsets[user]; at < entries.offsets[user + 1]; at += width)
      sorted.push_back(&entries.words[at]);
    if (!std::ranges::is_sorted(sorted, {}, when)) std::ranges::stable_sort(sorted, {}, when);
    for (const uint64_t* entry : sorted) {
      const auto item = static_cast<int32_t>(*entry >> entries.item_shift);
      ItemUse& use = uses[item];
      pairs += std::exchange(use.read_by, user) != user ? 1 : 0;
      if ((*entry >> entries.rating_bits & 1) == 0) continue;
      const bool is_first = std::exchange(use.kept_by, user) != user;
      if (!is_first && !parsed.schema.repeats) continue;
      if (is_first) rows.items.push_back(item);
      const float rating = from_sortable_bits(*entry);
      use.rating = is_first ? rating : std::max(use.rating, rating);
      kept.push_back(entry);
    }
    if (kept.empty()) continue;
    add_events(kept, parsed, reference.events);
    const auto items = std::span(rows.items).subspan(rows.size());
    std::ranges::sort(items);
    if (keeps_ratings) {
      for (const int32_t item : items) rows.values.push_back(uses[item].rating);
    }
    rows.offsets.push_back(std::ssize(rows.items));
  }
  return pairs;
}

}  // namespace ratesynth::input
