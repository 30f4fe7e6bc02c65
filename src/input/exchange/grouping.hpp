// Sorts one rank's rows by user.

#pragma once

#include <numeric>

#include "input/exchange/parsed_rows.hpp"

namespace ratesynth::input {

using Chunk = ParsedRows::Chunk;

/// Few enough to write to all at once.
constexpr int band_bits = 7;
constexpr int bands = 1 << band_bits;
/// The cache holds a line for each of this many users, so they need no bands.
constexpr size_t users_in_cache = 1 << 16;

using BandStarts = std::array<uint32_t, bands + 1>;

/// Some of a chunk's rows, never none.
struct RowRun {
  Chunk* chunk;
  Range rows;

  std::span<const ParsedRows::Pair> pairs() const {
    return std::span(chunk->pairs).subspan(rows.begin, rows.size());
  }
};

inline BandStarts sort_into_bands(Chunk& chunk, int shift, Chunk& spare) {
  BandStarts starts{};
  for (const auto pair : chunk.pairs) ++starts[(pair.user >> shift) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  reserve_in_huge_pages(spare.pairs, chunk.pairs.size());
  spare.pairs.resize(chunk.pairs.size());
  spare.ratings.resize(chunk.ratings.size());
  BandStarts next = starts;
  for (size_t at = 0; at < chunk.pairs.size(); ++at) {
    const uint32_t place = next[chunk.pairs[at].user >> shift]++;
    spare.pairs[place] = chunk.pairs[at];
    if (!chunk.ratings.empty()) spare.ratings[place] = chunk.ratings[at];
  }
  std::swap(chunk, spare);
  return starts;
}

/// As in a file that keeps each user's rows together.
inline bool starts_in_runs(const Chunk& chunk) {
  const size_t looked_at = std::min<size_t>(chunk.pairs.size(), 1 << 12);
  size_t changes = 0;
  for (size_t at = 1; at < looked_at; ++at)
    changes += chunk.pairs[at].user != chunk.pairs[at - 1].user;
  return changes < looked_at / 2;
}

/// All rows. Unless their order is kept, they are reordered to meet only a narrow band of users at
/// a time, so that sorting a shuffled file stays in the cache.
inline std::vector<RowRun> runs_of(ParsedRows& parsed) {
  const size_t users = parsed.users.slot_count();
  const int shift = static_cast<int>(std::bit_width(users)) - band_bits;
  std::vector<RowRun> runs;
  std::array<std::vector<RowRun>, bands> banded;
  Chunk spare;
  for (Chunk& chunk : parsed.chunks) {
    if (parsed.schema.order || users <= users_in_cache || starts_in_runs(chunk)) {
      runs.push_back({&chunk, {0, std::ssize(chunk.pairs)}});
      continue;
    }
    const BandStarts starts = sort_into_bands(chunk, shift, spare);
    for (int band = 0; band < bands; ++band)
      banded[band].push_back({&chunk, {starts[band], starts[band + 1]}});
  }
  for (const auto& band : banded) runs.insert(runs.end(), band.begin(), band.end());
  std::erase_if(runs, [](const RowRun& run) { return run.rows.empty(); });
  return runs;
}

/// Writes each row's entry of `width` words at its user's `next` place.
template <class Word>
void scatter_run(const RowRun& run, const uint32_t* item_numbers, int64_t width, int64_t* next,
                 Word* words) {
  // In a file that is not sorted by user, each step misses the cache thrice unless it is
  // prefetched.
  constexpr size_t ahead = 24;
  const Chunk& chunk = *run.chunk;
  const std::span pairs = run.pairs();
  for (size_t at = 0; at < pairs.size(); ++at) {
    if (at + 2 * ahead < pairs.size()) {
      __builtin_prefetch(next + pairs[at + 2 * ahead].user);
      __builtin_prefetch(item_numbers + pairs[at + ahead].item());
      __builtin_prefetch(words + next[pairs[at + ahead].user], 1);
    }
    const auto pair = pairs[at];
    Word* entry = words + next[pair.user];
    next[pair.user] += width;
    entry[0] = item_numbers[pair.item()] << 1 | pair.is_kept();
    if constexpr (UserEntries<Word>::rating_bits != 0) {
      const size_t row = run.rows.begin + at;
      entry[0] = entry[0] << 32 | (chunk.ratings.empty() ? 0 : sortable_bits(chunk.ratings[row]));
      if (width > 1) entry[1] = chunk.place;
      for (int64_t column = 0; column + 2 < width; ++column)
        entry[column + 2] = column < std::ssize(chunk.columns) ? chunk.columns[column][row] : 0;
    }
  }
}

/// Frees the rows on the way, and names the users in `user_ids`. Items are numbered by their slots.
template <class Word>
UserEntries<Word> group_by_user(ParsedRows& parsed, const std::vector<uint32_t>& item_numbers,
                                Vocabulary& user_ids) {
  const int64_t width = parsed.entry_words();
  std::vector<int64_t> next;
  reserve_in_huge_pages(next, parsed.users.slot_count());
  next.resize(parsed.users.slot_count());
  const std::vector<RowRun> runs = runs_of(parsed);
  for (const RowRun& run : runs) {
    for (const auto pair : run.pairs()) ++next[pair.user];
  }
  IdTable::Sorted users = parsed.users.sorted({next.begin(), next.end()});
  user_ids = std::move(users.ids);
  UserEntries<Word> entries{{0}, {}};
  entries.offsets.reserve(users.slots.size() + 1);
  for (const uint32_t slot : users.slots) {
    const int64_t begin = entries.offsets.back();
    entries.offsets.push_back(begin + width * std::exchange(next[slot], begin));
  }

  reserve_in_huge_pages(entries.words, entries.offsets.back());
  entries.words.resize(entries.offsets.back());
  for (const RowRun& run : runs) {
    scatter_run(run, item_numbers.data(), width, next.data(), entries.words.data());
    if (run.rows.size() == std::ssize(run.chunk->pairs)) *run.chunk = {};
  }
  parsed.chunks.clear();
  return entries;
}

}  // namespace ratesynth::input
