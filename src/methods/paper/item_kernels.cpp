#include "methods/paper/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/paper/item_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/paper/outcome_draws-inl.hpp"
#include "ratesynth/sampling/sorting_network-inl.hpp"
#include "ratesynth/sampling/store_kept-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::methods::paper::HWY_NAMESPACE {

/// Draws are given up for `complete_by_race` after this many for each item of the support, which is
/// about what the race costs.
constexpr int64_t draws_for_each_item = 8;
/// Reading the marks of this many items costs about as much as sorting one.
constexpr int64_t marks_for_each_sorted_item = 20;

/// A larger table would push itself out of the second-level cache.
constexpr size_t most_prefetched_bytes = 1 << 19;

constexpr uint8_t unmarked = 255;

/// Leaves the first `degree` draws sorted in `scratch.items`, and says whether they are distinct.
template <class ItemLookup>
HWY_INLINE bool try_first_draws(const ClusterTable& table, ItemLookup item_in, const RandomKey& key,
                                int32_t degree, Scratch& scratch) {
  uint32_t* items = scratch.items.data();
  OutcomeDraws(table, UserBits(key)).fill(degree, items);
  look_up(item_in, items, degree);
  sort_keys(items, degree);

  items[degree] = scratch.catalogue;
  auto repeats = hn::FirstN(words, 0);
  for (int32_t done = 0; done < degree; done += lanes) {
    const auto same = hn::Eq(hn::LoadU(words, items + done), hn::LoadU(words, items + done + 1));
    repeats = hn::Or(repeats, hn::And(same, hn::FirstN(words, std::min(lanes, degree - done))));
  }
  return hn::AllFalse(words, repeats);
}

/// `try_first_draws` for a row that fits one vector, which it writes to `row` without a detour.
template <class ItemLookup>
HWY_INLINE bool try_short_row(const ClusterTable& table, ItemLookup item_in, const RandomKey& key,
                              int32_t degree, int32_t catalogue, uint32_t* row) {
  const auto wanted = hn::FirstN(words, degree);
  const Words items = items_in(item_in, OutcomeDraws(table, UserBits(key)).next());
  const Words none = hn::Set(words, catalogue);
  const Words sorted = sort_lanes<lanes>(hn::IfThenElse(wanted, items, none));
  hn::BlendedStore(sorted, wanted, words, row);

  const Words next_lane = hn::And(hn::Iota(words, 1), hn::Set(words, lanes - 1));
  const Words next = hn::TableLookupLanes(sorted, hn::IndicesFromVec(words, next_lane));
  return hn::AllFalse(words, hn::And(wanted, hn::Or(hn::Eq(sorted, next), hn::Eq(sorted, none))));
}

/// Writes, in order, the items that carry the mark.
HWY_NOINLINE void collect_marked(const uint8_t* marks, uint8_t mark, int32_t limit,
                                 uint32_t* items) {
  constexpr hn::CappedTag<uint8_t, 64> bytes;
  Words candidates = hn::Zero(words);
  for (int32_t first = 0; first < limit; first += 64, marks += 64) {
    uint64_t marked = 0;
    for (size_t place = 0; place < 64; place += hn::MaxLanes(bytes))
      marked |= bits_of(bytes, hn::Eq(hn::LoadU(bytes, marks + place), hn::Set(bytes, mark)))
                << place;
#pragma GCC unroll 8
    for (int place = 0; place < 64;
         place += lanes, candidates = hn::Add(candidates, hn::Set(words, lanes)))
      items += store_set_bits(words, candidates, marked >> place, items);
  }
}

/// Replaces each outcome with its item, or with all ones if that was marked already, and marks it.
/// No address here depends on a mark: processors stall on such a store once repeats are common.
template <class ItemLookup>
HWY_NOINLINE void blank_repeats(ItemLookup item_in, uint8_t* marks, uint8_t mark,
                                uint32_t* outcomes, int64_t count) {
  const auto stale = static_cast<uint8_t>(mark + 1);
  for (uint32_t* outcome = outcomes; outcome != outcomes + count; outcome += 16) {
#pragma GCC unroll 16
    for (int lane = 0; lane < 16; ++lane) {
      const uint32_t item = item_in[outcome[lane]];
      outcome[lane] = item | -static_cast<uint32_t>(marks[item] < stale);
      marks[item] = mark;
    }
  }
}

/// Marks the items of `count` outcomes without asking which are new, and then counts the marks.
template <class ItemLookup>
HWY_NOINLINE int64_t mark_all(ItemLookup item_in, uint8_t* marks, uint8_t mark, int32_t limit,
                              const uint32_t* outcomes, int64_t count) {
  for (const uint32_t* outcome = outcomes; outcome != outcomes + count; outcome += 16) {
#pragma GCC unroll 16
    for (int lane = 0; lane < 16; ++lane) marks[item_in[outcome[lane]]] = mark;
  }
  constexpr hn::CappedTag<uint8_t, 64> bytes;
  size_t marked = 0;
#pragma GCC unroll 4
  for (int32_t first = 0; first <= limit; first += hn::MaxLanes(bytes)) {
    marked += hn::CountTrue(bytes, hn::Eq(hn::LoadU(bytes, marks + first), hn::Set(bytes, mark)));
  }
  // The mark at `limit` stands for rejected draws.
  return static_cast<int64_t>(marked) - 1;
}

/// Draws until `degree` items are distinct, and leaves them sorted in `scratch.items`.
template <class ItemLookup>
HWY_NOINLINE void draw_distinct(const ClusterTable& table, ItemLookup item_in, const RandomKey& key,
                                int32_t degree, Scratch& scratch) {
  if (scratch.mark-- == 0) {
    std::ranges::fill(scratch.marks, unmarked);
    scratch.mark = unmarked - 1;
  }
  const uint8_t mark = scratch.mark;
  uint8_t* marks = scratch.marks.data();
  uint32_t* items = scratch.items.data();
  uint32_t* outcomes = scratch.draws.data();
  marks[scratch.catalogue] = mark;

  OutcomeDraws draws(table, UserBits{key});
  int64_t found = 0;
  int64_t budget = round_up(draws_for_each_item * std::ssize(table.support), 16);
  // A long row is read back from the marks, so only its last draws, which may be surplus, are
  // listed.
  const bool is_long = scratch.catalogue < marks_for_each_sorted_item * degree;
  if (is_long) {
    const int64_t count = degree / 16 * 16;
    draws.fill(count, outcomes);
    budget -= count;
    found = mark_all(item_in, marks, mark, scratch.catalogue, outcomes, count);
  }
  while (found < degree && budget > 0) {
    // A few more than are missing, as some will be repeats. The surplus is dropped below.
    const int64_t missing = degree - found;
    const int64_t count =
        std::min(budget, round_up(missing + std::min<int64_t>(missing / 8 + 4, 128), 16));
    draws.fill(count, outcomes);
    budget -= count;
    blank_repeats(item_in, marks, mark, outcomes, count);
    for (int64_t done = 0; done < count; done += lanes) {
      const Words drawn = hn::LoadU(words, outcomes + done);
      found += store_kept(words, drawn, hn::Ne(drawn, hn::Set(words, ~0U)), items + found);
    }
  }

  if (is_long) {
    for (int64_t surplus = degree; surplus < found; ++surplus) marks[items[surplus]] = unmarked;
    marks[scratch.catalogue] = unmarked;
    collect_marked(marks, mark, scratch.catalogue, items);
  }
  if (found < degree) {
    complete_by_race(table, RandomStream(key), {items, static_cast<size_t>(degree)},
                     static_cast<int32_t>(found));
  }
  if (found < degree || !is_long) sort_keys(items, degree);
}

/// Touches nothing past the row, since rows are not filled in order.
HWY_INLINE void copy_row(const uint32_t* items, int32_t degree, uint32_t* row) {
  int32_t done = 0;
  for (; done + lanes < degree; done += lanes) {
    hn::StoreU(hn::LoadU(words, items + done), words, row + done);
  }
  hn::BlendedStore(hn::LoadU(words, items + done), hn::FirstN(words, degree - done), words,
                   row + done);
}

template <class ItemLookup>
HWY_INLINE void draw_row(const ClusterTable& table, ItemLookup item_in, const RandomKey& key,
                         int32_t degree, Scratch& scratch, uint32_t* row) {
  bool is_drawn = false;
  if (degree <= table.likely_distinct_draws) {
    if constexpr (lanes > 1) {
      if (degree <= lanes && try_short_row(table, item_in, key, degree, scratch.catalogue, row))
        return;
    }
    is_drawn = degree > lanes && try_first_draws(table, item_in, key, degree, scratch);
  }
  if (!is_drawn) draw_distinct(table, item_in, key, degree, scratch);
  copy_row(scratch.items.data(), degree, row);
}

/// `try_short_row` for rows of one degree, with a user in each lane so that no draw is wasted.
/// Returns a bit for each user whose draws were not distinct.
template <class ItemLookup>
HWY_NOINLINE uint32_t try_rows_abreast(const ClusterTable& table, ItemLookup item_in, UserBits bits,
                                       std::span<const RowPlace> rows, Scratch& scratch,
                                       uint32_t* items) {
  static_assert(short_degree * lanes <= scratch_slack);
  const int32_t degree = rows.front().degree;
  uint32_t* const first = scratch.draws.data();
  uint32_t* const last = first + (degree - 1) * lanes;
  OutcomeDraws(table, bits).fill(degree * lanes, first);
  look_up(item_in, first, degree * lanes);
  for (uint32_t* drawn = first + lanes; drawn <= last; drawn += lanes) {
    Words highest = hn::LoadU(words, drawn);
    for (uint32_t* place = first; place != drawn; place += lanes) {
      Words lower = hn::LoadU(words, place);
      order_vectors(lower, highest);
      hn::StoreU(lower, words, place);
    }
    hn::StoreU(highest, words, drawn);
  }

  auto failed = hn::Eq(hn::LoadU(words, last), hn::Set(words, scratch.catalogue));
  for (const uint32_t* place = first; place != last; place += lanes) {
    failed = hn::Or(failed, hn::Eq(hn::LoadU(words, place), hn::LoadU(words, place + lanes)));
  }
  for (size_t lane = 0; lane < rows.size(); ++lane) {
    uint32_t* row = items + rows[lane].first_entry;
    for (int32_t place = 0; place < degree; ++place) row[place] = first[place * lanes + lane];
  }
  uint8_t failed_bits[8] = {};
  hn::StoreMaskBits(words, hn::And(failed, hn::FirstN(words, rows.size())), failed_bits);
  return failed_bits[0] | failed_bits[1] << 8;
}

/// Fills the row at `first`, or several from there that can be drawn abreast. Returns how many.
template <class ItemLookup>
HWY_INLINE int64_t draw_rows(const ClusterTable& table, ItemLookup item_in,
                             std::span<const RowPlace> rows, int64_t first, const UserKeys& keys,
                             Scratch& scratch, uint32_t* items) {
  const int32_t degree = rows[first].degree;
  const auto is_alike = [&](int64_t step) {
    return first + step < std::ssize(rows) && rows[first + step].degree == degree &&
           rows[first + step].cluster == rows[first].cluster;
  };
  // Short rows come sorted by degree, so all between two alike ones are alike.
  int64_t count = lanes / 2;
  if (degree > std::min(short_degree, table.likely_distinct_draws) || !is_alike(count)) {
    draw_row(table, item_in, keys[first], degree, scratch, items + rows[first].first_entry);
    return 1;
  }
  if (is_alike(lanes - 1)) count = lanes;
  while (count < lanes && is_alike(count)) ++count;

  uint32_t failed = try_rows_abreast(table, item_in, UserBits(keys, first),
                                     rows.subspan(first, count), scratch, items);
  for (; failed != 0; failed &= failed - 1) {
    const int64_t user = first + std::countr_zero(failed);
    draw_distinct(table, item_in, keys[user], degree, scratch);
    copy_row(scratch.items.data(), degree, items + rows[user].first_entry);
  }
  return count;
}

/// Fetches a table in order if the cluster's rows, which start `rows`, will read most of it anyway.
/// Reads in order overlap, which misses at random places hardly do.
template <class Item>
HWY_INLINE void prefetch_for(std::span<const RowPlace> rows, std::span<const Item> table) {
  if (table.size_bytes() > most_prefetched_bytes) return;
  constexpr size_t line = 64 / sizeof(Item);
  size_t draws = 0;
  for (auto row = rows.begin(); draws * line < table.size(); draws += row++->degree) {
    if (row == rows.end() || row->cluster != rows.front().cluster) return;
  }
  for (size_t place = 0; place < table.size(); place += line)
    __builtin_prefetch(&table[place], 0, 2);
}

void draw_items(std::span<const ClusterTable> tables, std::span<const RowPlace> rows,
                const UserKeys& keys, Scratch& scratch, int32_t* block_items) {
  auto* items = reinterpret_cast<uint32_t*>(block_items);
  for (int64_t user = 0; user < std::ssize(rows);) {
    const ClusterTable& table = tables[rows[user].cluster];
    if (user == 0 || rows[user - 1].cluster != rows[user].cluster) {
      prefetch_for<uint16_t>(rows.subspan(user), table.narrow_items);
      prefetch_for<uint32_t>(rows.subspan(user), table.wide_items);
    }
    if (rows[user].degree == std::ssize(table.support)) {
      std::ranges::copy(table.support, items + rows[user++].first_entry);
    } else if (!table.narrow_items.empty()) {
      user += draw_rows(table, table.narrow_items.data(), rows, user, keys, scratch, items);
    } else if (!table.wide_items.empty()) {
      user += draw_rows(table, table.wide_items.data(), rows, user, keys, scratch, items);
    } else {
      user += draw_rows(table, OutcomesAreItems(), rows, user, keys, scratch, items);
    }
  }
}

}  // namespace ratesynth::methods::paper::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::methods::paper {

HWY_EXPORT(draw_items);

void draw_items(std::span<const ClusterTable> tables, std::span<const RowPlace> rows,
                const UserKeys& keys, Scratch& scratch, int32_t* items) {
  HWY_DYNAMIC_DISPATCH(draw_items)(tables, rows, keys, scratch, items);
}

}  // namespace ratesynth::methods::paper
#endif
