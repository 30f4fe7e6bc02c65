#include "input/user_rows.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include <type_traits>
#include "input/id_exchange.hpp"
#include "input/row_sorter.hpp"
#include "input/user_bands.hpp"
#include "input/user_events.hpp"
#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/huge_pages.hpp"

namespace ratesynth::input {
namespace {

/// A pair within its user's row is one integer: the item, whether it is kept and, in 64 bits, the
/// rating. Of an item's repeats, the greatest entry is the one that counts.
template <class Entry>
constexpr int rating_bits = 8 * sizeof(Entry) - 32;
template <class Entry>
constexpr int item_shift = rating_bits<Entry> + 1;

/// With order, an entry is an `EventEntry` instead.
template <class Entry>
constexpr bool keeps_order = std::is_same_v<Entry, EventEntry>;

template <class Entry>
struct EntryRows {
  std::vector<int64_t> offsets;
  Buffer<Entry> entries;
};

/// Collective. Returns all ranks' items, and in `numbers` the position of each slot's among them.
Vocabulary number_items(Collective& ranks, const ParsedRows& parsed,
                        std::vector<uint32_t>& numbers) {
  numbers.assign(parsed.items.slot_count(), 0);
  for (const auto& chunk : parsed.chunks) {
    for (const auto pair : chunk.pairs) numbers[pair.item()] = 1;
  }
  const IdTable::Sorted mine = parsed.items.sorted(numbers);
  Vocabulary all = union_of(ranks, mine.ids);
  if (all.size() > std::numeric_limits<int32_t>::max()) {
    throw Error("the ratings name more than 2,147,483,647 items, which is the limit");
  }
  uint32_t number = 0;
  for (int64_t index = 0; index < mine.ids.size(); ++index, ++number) {
    while (mine.ids.size() < all.size() && all[number] != mine.ids[index]) ++number;
    numbers[mine.slots[index]] = number;
  }
  return all;
}

/// Replaces the codes in all pairs by slots.
void use_slots(ParsedRows& parsed) {
  if (parsed.users.codes_are_slots() && parsed.items.codes_are_slots()) return;
  for (auto& chunk : parsed.chunks) {
    for (auto& pair : chunk.pairs) {
      pair = {parsed.users.slot_of(pair.user),
              parsed.items.slot_of(pair.item()) << 1 | pair.is_kept()};
    }
  }
}

/// Writes each pair's entry at its user's `next` place.
template <class Entry>
void scatter_run(const PairRun& run, const uint32_t* item_numbers, int64_t* next, Entry* entries) {
  // In a file that is not sorted by user, each step misses the cache thrice unless foreseen.
  constexpr size_t ahead = 24;
  const std::span pairs = run.pairs();
  for (size_t at = 0; at < pairs.size(); ++at) {
    if (at + 2 * ahead < pairs.size()) {
      __builtin_prefetch(next + pairs[at + 2 * ahead].user);
      __builtin_prefetch(item_numbers + pairs[at + ahead].item());
      __builtin_prefetch(entries + next[pairs[at + ahead].user], 1);
    }
    const auto pair = pairs[at];
    const uint32_t item_and_kept = item_numbers[pair.item()] << 1 | pair.is_kept();
    const ParsedRows::Chunk& chunk = *run.chunk;
    const size_t row = run.places.begin + at;
    Entry& entry = entries[next[pair.user]++];
    if constexpr (keeps_order<Entry>) {
      // Adding zero turns -0 into 0, as `sortable_bits` does.
      entry = {chunk.times.empty() ? 0 : chunk.times[row], run.origin, item_and_kept,
               chunk.ratings.empty() ? 0 : chunk.ratings[row] + 0.0F};
    } else if constexpr (rating_bits<Entry> != 0) {
      entry = Entry{item_and_kept} << 32 | sortable_bits(chunk.ratings[row]);
    } else {
      entry = item_and_kept;
    }
  }
}

/// Sorts this rank's pairs by user, freeing them on the way, and names the users in `user_ids`.
template <class Entry>
EntryRows<Entry> group_by_user(ParsedRows& parsed, const std::vector<uint32_t>& item_numbers,
                               Vocabulary& user_ids) {
  std::vector<int64_t> next;
  reserve_in_huge_pages(next, parsed.users.slot_count());
  next.resize(parsed.users.slot_count());
  const std::vector<PairRun> runs =
      keeps_order<Entry> ? in_order_read(parsed) : in_bands_of_users(parsed);
  for (const PairRun& run : runs) {
    for (const auto pair : run.pairs()) ++next[pair.user];
  }
  IdTable::Sorted users = parsed.users.sorted({next.begin(), next.end()});
  user_ids = std::move(users.ids);
  EntryRows<Entry> rows{{0}, {}};
  rows.offsets.reserve(users.slots.size() + 1);
  for (const uint32_t slot : users.slots) {
    const int64_t begin = rows.offsets.back();
    rows.offsets.push_back(begin + std::exchange(next[slot], begin));
  }

  reserve_in_huge_pages(rows.entries, rows.offsets.back());
  rows.entries.resize(rows.offsets.back());
  for (const PairRun& run : runs) {
    scatter_run(run, item_numbers.data(), next.data(), rows.entries.data());
    const int64_t done = keeps_order<Entry> ? run.places.end : run.places.size();
    if (done == std::ssize(run.chunk->pairs)) *run.chunk = {};
  }
  parsed.chunks.clear();
  return rows;
}

/// Collective. Sends each user's entries to the user's owner, which joins those of all ranks.
template <class Entry>
EntryRows<Entry> move_to_owners(Collective& ranks, EntryRows<Entry> rows,
                                const Vocabulary& user_ids) {
  const std::vector<int64_t> user_counts = count_by_owner(ranks, user_ids, rows.offsets);
  const OwnedIds owned = send_to_owners(ranks, user_ids, user_counts);
  std::vector<int64_t> entry_counts;
  for (int64_t begin = 0; const int64_t count : user_counts) {
    entry_counts.push_back(rows.offsets[begin + count] - rows.offsets[begin]);
    begin += count;
  }
  std::adjacent_difference(rows.offsets.begin(), rows.offsets.end(), rows.offsets.begin());
  const auto lengths = exchange(ranks, std::span(rows.offsets).subspan(1), user_counts).values;
  const auto received = exchange(ranks, rows.entries, entry_counts).values;

  rows.offsets.assign(owned.ids.size() + 1, 0);
  for (size_t piece = 0; piece < lengths.size(); ++piece) {
    rows.offsets[owned.positions[piece] + 1] += lengths[piece];
  }
  std::partial_sum(rows.offsets.begin(), rows.offsets.end(), rows.offsets.begin());
  if (received.size() > rows.entries.capacity()) rows.entries = Buffer<Entry>();
  rows.entries.resize(received.size());
  std::vector<int64_t> next = rows.offsets;
  const Entry* from = received.data();
  for (size_t piece = 0; piece < lengths.size(); from += lengths[piece++]) {
    int64_t& place = next[owned.positions[piece]];
    std::copy_n(from, lengths[piece], rows.entries.data() + place);
    place += lengths[piece];
  }
  return rows;
}

/// Appends a sorted row without its repeats and dropped pairs, and returns the number of repeats.
/// `settled` has room for all that is kept and one more.
template <class Entry>
int64_t settle_row(std::span<const Entry> row, Interactions& settled) {
  int64_t kept = settled.size();
  int64_t repeats = 0;
  for (size_t at = 0; at < row.size();) {
    Entry best = row[at++];
    for (; at < row.size() && (row[at] ^ best) >> item_shift<Entry> == 0; ++at, ++repeats) {
      best = std::max(best, row[at]);
    }
    // Writing first and counting after spares a branch that no processor could predict.
    settled.items[kept] = static_cast<int32_t>(best >> item_shift<Entry>);
    if constexpr (rating_bits<Entry> != 0) {
      settled.values[kept] = from_sortable_bits(static_cast<uint32_t>(best));
    }
    kept += best >> rating_bits<Entry> & 1;
  }
  if (kept > settled.size()) settled.offsets.push_back(kept);
  return repeats;
}

template <class Entry>
Interactions settle_rows(EntryRows<Entry> rows, int64_t item_count, ReadSummary& counts) {
  Interactions settled;
  const auto resize = [&](size_t count) {
    reserve_in_huge_pages(settled.items, count);
    settled.items.resize(count);
    if constexpr (rating_bits<Entry> != 0) {
      reserve_in_huge_pages(settled.values, count);
      settled.values.resize(count);
    }
  };
  size_t most_kept = 0;
  for (const Entry entry : rows.entries) most_kept += entry >> rating_bits<Entry> & 1;
  resize(most_kept + 1);

  RowSorter<Entry, item_shift<Entry>> sorter(item_count);
  Entry* const entries = rows.entries.data();
  int64_t repeats = 0;
  for (auto user = rows.offsets.begin(); user + 1 < rows.offsets.end();) {
    const auto end = std::lower_bound(user, rows.offsets.end() - 1, *user + sorter.block_entries);
    sorter.sort(entries, {user, end + 1});
    for (; user < end; ++user) {
      repeats += settle_row<Entry>({entries + user[0], entries + user[1]}, settled);
    }
  }
  resize(settled.size());
  counts.rows += std::ssize(rows.entries);
  counts.repeats += repeats;
  counts.dropped_pairs += std::ssize(rows.entries) - repeats - settled.size();
  counts.dropped_users += std::ssize(rows.offsets) - std::ssize(settled.offsets);
  return settled;
}

template <class Entry>
UserRows gather_entries(Collective& ranks, ParsedRows& parsed, const ReadOptions& options,
                        ReadSummary& counts) {
  use_slots(parsed);
  std::vector<uint32_t> item_numbers;
  UserRows users{{}, {}, number_items(ranks, parsed, item_numbers)};
  Vocabulary user_ids;
  EntryRows<Entry> rows = group_by_user<Entry>(parsed, item_numbers, user_ids);
  parsed.users = {};
  parsed.items = {};
  if (ranks.size() > 1) rows = move_to_owners(ranks, std::move(rows), user_ids);
  if constexpr (keeps_order<Entry>) {
    settle_events(rows.entries, rows.offsets, options, users, counts);
  } else {
    users.rows = settle_rows(std::move(rows), users.item_ids.size(), counts);
  }
  return users;
}

}  // namespace

UserRows gather_user_rows(Collective& ranks, ParsedRows& parsed, const ReadOptions& options,
                          ReadSummary& counts) {
  const auto gather = options.timeline.order ? gather_entries<EventEntry>
                      : options.keep_ratings ? gather_entries<uint64_t>
                                             : gather_entries<uint32_t>;
  return gather(ranks, parsed, options, counts);
}

}  // namespace ratesynth::input
