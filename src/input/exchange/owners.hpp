// Gives each rank a range of the ids, and of the users' entries. Ids are in canonical order.

#pragma once

#include <numeric>

#include "input/exchange/parsed_rows.hpp"
#include "ratesynth/core/node_rows.hpp"

namespace ratesynth::input {

// Ids travel as one string, each followed by a zero byte, which no id holds.
inline std::string packed(const Vocabulary& ids) {
  std::string text;
  text.reserve(ids.bytes.size() + ids.size());
  for (int64_t index = 0; index < ids.size(); ++index) text.append(ids[index]) += '\0';
  return text;
}

inline std::vector<std::string_view> unpacked(std::span<const char> text) {
  std::vector<std::string_view> ids;
  for (size_t at = 0; at < text.size(); at += ids.back().size() + 1) ids.emplace_back(&text[at]);
  return ids;
}

/// Collective. Gives each rank a range of all ids with about the same total weight, and returns how
/// many of `ids` fall to each. `running_weights` has the weight before each id, and then the total.
inline std::vector<int64_t> count_by_owner(Collective& ranks, const Vocabulary& ids,
                                           std::span<const int64_t> running_weights) {
  // All ranks together draw this many samples, so what each gathers is linear in their number.
  const int64_t sample_count = std::max<int64_t>(1024, 32 * int64_t{ranks.size()});
  const int64_t stride = std::max<int64_t>(1, reduce(ranks, running_weights.back()) / sample_count);
  Vocabulary drawn;
  // Ranks start at different points of the stride, or those with like ids would draw the same.
  for (int64_t weight = even_share(stride, ranks.size(), ranks.rank()).begin;
       weight < running_weights.back(); weight += stride) {
    drawn.push_back(
        ids[std::ranges::upper_bound(running_weights, weight) - running_weights.begin() - 1]);
  }
  const auto gathered = gather_all(ranks, packed(drawn));
  std::vector<std::string_view> samples = unpacked(gathered.values);
  std::ranges::sort(samples, id_before);

  std::vector<int64_t> counts(ranks.size());
  int64_t begin = 0;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const int64_t next = even_share(std::ssize(samples), ranks.size(), rank).end;
    int64_t end = ids.size();
    if (next < std::ssize(samples)) {
      const auto is_before = [&](const int64_t& offset) {
        return id_before(ids[&offset - ids.offsets.data()], samples[next]);
      };
      end = std::partition_point(ids.offsets.begin(), ids.offsets.end() - 1, is_before) -
            ids.offsets.begin();
    }
    counts[rank] = end - begin;
    begin = end;
  }
  return counts;
}

/// How much of what `offsets` divides falls to each run of `counts[r]` pieces.
inline std::vector<int64_t> sizes_of_runs(std::span<const int64_t> offsets,
                                          std::vector<int64_t> counts) {
  for (int64_t begin = 0; int64_t & count : counts) {
    const int64_t end = begin + count;
    count = offsets[end] - offsets[std::exchange(begin, end)];
  }
  return counts;
}

struct OwnedIds {
  /// This rank's range of all ids.
  Vocabulary ids;
  /// For each id received, in order of rank, its position in `ids`.
  std::vector<int64_t> positions;
  /// How many came from each rank.
  std::vector<int64_t> counts;
};

/// Collective. Sends `counts[r]` of the ids to rank r.
inline OwnedIds send_to_owners(Collective& ranks, const Vocabulary& ids,
                               const std::vector<int64_t>& counts) {
  std::vector<int64_t> byte_counts = sizes_of_runs(ids.offsets, counts);
  std::ranges::transform(byte_counts, counts, byte_counts.begin(), std::plus());
  const auto received = exchange(ranks, packed(ids), byte_counts);

  // Each rank's ids are in order already, so a tournament among their next ones merges them.
  struct Run {
    std::string_view id;
    const char* end;
    int64_t place;
  };
  OwnedIds owned;
  std::vector<Run> runs;
  for (int64_t rank = 0, place = 0; rank < ranks.size(); place += owned.counts[rank++]) {
    const std::span<const char> text = received.from(static_cast<int>(rank));
    owned.counts.push_back(std::ranges::count(text, '\0'));
    if (!text.empty()) runs.push_back({text.data(), text.data() + text.size(), place});
    owned.positions.resize(place + owned.counts.back());
  }
  const auto is_later = [](const Run& a, const Run& b) { return id_before(b.id, a.id); };
  std::ranges::make_heap(runs, is_later);
  for (std::string_view last; !runs.empty();) {
    std::ranges::pop_heap(runs, is_later);
    Run& run = runs.back();
    if (owned.ids.size() == 0 || run.id != last) owned.ids.push_back(last = run.id);
    owned.positions[run.place++] = owned.ids.size() - 1;
    const char* const next = run.id.data() + run.id.size() + 1;
    if (next == run.end) {
      runs.pop_back();
    } else {
      run.id = next;
      std::ranges::push_heap(runs, is_later);
    }
  }
  return owned;
}

/// Collective. Replaces `ids` with those of all ranks, which each node holds once, and returns the
/// position of each old one among them.
inline Buffer<uint32_t> join_all_ids(Collective& ranks, Vocabulary& ids) {
  std::vector<int64_t> running_weights(ids.size() + 1);
  std::iota(running_weights.begin(), running_weights.end(), 0);
  const OwnedIds owned = send_to_owners(ranks, ids, count_by_owner(ranks, ids, running_weights));
  ids = join_ids(ranks, owned.ids);
  const int64_t first = gather_offsets(ranks, owned.ids.size())[ranks.rank()];
  Buffer<uint32_t> positions(owned.positions.size());
  std::ranges::transform(owned.positions, positions.begin(),
                         [&](int64_t position) { return static_cast<uint32_t>(first + position); });
  return exchange(ranks, positions, owned.counts).values;
}

/// Collective. Sends each user's entries to the user's owner, which joins them in rank order.
template <class Word>
void move_to_owners(Collective& ranks, UserEntries<Word>& entries, Vocabulary& user_ids) {
  auto& [offsets, words] = entries;
  const std::vector<int64_t> user_counts = count_by_owner(ranks, user_ids, offsets);
  OwnedIds owned = send_to_owners(ranks, user_ids, user_counts);
  const auto received = exchange(ranks, words, sizes_of_runs(offsets, user_counts)).values;
  std::adjacent_difference(offsets.begin(), offsets.end(), offsets.begin());
  const auto lengths = exchange(ranks, std::span(offsets).subspan(1), user_counts).values;

  offsets.assign(owned.ids.size() + 1, 0);
  for (size_t piece = 0; piece < lengths.size(); ++piece)
    offsets[owned.positions[piece] + 1] += lengths[piece];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  if (received.size() > words.capacity()) words = Buffer<Word>();
  words.resize(received.size());
  std::vector<int64_t> next = offsets;
  const Word* from = received.data();
  for (size_t piece = 0; piece < lengths.size(); from += lengths[piece++]) {
    int64_t& place = next[owned.positions[piece]];
    std::copy_n(from, lengths[piece], words.data() + place);
    place += lengths[piece];
  }
  user_ids = std::move(owned.ids);
}

}  // namespace ratesynth::input
