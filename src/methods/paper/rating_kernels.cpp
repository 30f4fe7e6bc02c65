#include <bit>

#include "methods/paper/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/paper/rating_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ratesynth/sampling/user_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::methods::paper::HWY_NAMESPACE {

using namespace sampling::HWY_NAMESPACE;

/// For a table that lists only its cluster's items: their places in it.
HWY_INLINE void find_places(const RatingTable::ItemGroup* groups, const uint32_t* items,
                            int32_t degree, uint32_t* places) {
  for (int32_t next = 0; next < degree; ++next) {
    const RatingTable::ItemGroup group = groups[items[next] / 32];
    places[next] =
        group.present_before + std::popcount(group.present << (31 - items[next] % 32)) - 1;
  }
}

/// Plain loads are no slower than gathers. In a loop of their own, many are in flight at once.
template <class Value, class Load>
HWY_INLINE void load_each(const uint32_t* places, int32_t count, Value* found, Load load) {
#pragma GCC unroll 8
  for (int32_t next = 0; next < count; ++next) found[next] = load(places[next]);
}

/// Picks one rating in the urn at each place. `picks` may be `places`.
HWY_INLINE void pick_in_urns(const RatingTable& table, const uint32_t* places, int32_t degree,
                             UserBits bits, uint32_t* picks, uint32_t* ends) {
  const uint32_t* first = table.first.data();
  const int count_bits = table.count_bits;
  if (count_bits == 0) load_each(places, degree, ends, [=](uint32_t at) { return first[at + 1]; });
  load_each(places, degree, picks, [=](uint32_t at) { return first[at]; });
  for (int32_t done = 0; done < degree; done += lanes) {
    const Words entry = hn::LoadU(words, picks + done);
    const Words count = count_bits == 0 ? hn::Sub(hn::LoadU(words, ends + done), entry)
                                        : hn::And(entry, hn::Set(words, (1U << count_bits) - 1));
    const Words within_urn = multiply_wide(bits.next(), count).high;
    hn::StoreU(hn::Add(hn::ShiftRightSame(entry, count_bits), within_urn), words, picks + done);
  }
}

HWY_INLINE void write_picked(const RatingTable& table, const uint32_t* picks, int32_t degree,
                             uint32_t* packed, float* row) {
  const float* scale = table.scale.data();
  const uint16_t* levels = table.levels.data();
  const uint32_t* nibbles = table.nibbles.data();
  if (table.nibbles.empty()) {
    load_each(picks, degree, row, [=](uint32_t pick) { return scale[levels[pick]]; });
  } else if (lanes < 16) {
    load_each(picks, degree, row,
              [=](uint32_t pick) { return scale[nibbles[pick / 8] >> pick % 8 * 4 & 15]; });
  } else {
    // One vector holds the whole scale.
    const auto values = hn::MaskedLoad(hn::FirstN(reals, table.scale.size()), reals, scale);
    load_each(picks, degree, packed, [=](uint32_t pick) { return nibbles[pick / 8]; });
    for (int32_t done = 0; done < degree; done += lanes) {
      const Words shift =
          hn::ShiftLeft<2>(hn::And(hn::LoadU(words, picks + done), hn::Set(words, 7)));
      const Words level =
          hn::And(hn::Shr(hn::LoadU(words, packed + done), shift), hn::Set(words, 15));
      hn::BlendedStore(hn::TableLookupLanes(values, hn::IndicesFromVec(reals, level)),
                       hn::FirstN(reals, std::min(lanes, degree - done)), reals, row + done);
    }
  }
}

/// Rows are visited by cluster, in an order that the processor cannot guess.
HWY_INLINE void foresee(const RowPlace& row, const int32_t* items, float* ratings) {
  constexpr int32_t words_in_a_line = 16;
  for (int32_t at = 0; at < std::min(row.degree, 16 * words_in_a_line); at += words_in_a_line) {
    __builtin_prefetch(items + row.first_entry + at);
    __builtin_prefetch(ratings + row.first_entry + at, 1);
  }
}

void draw_ratings(std::span<const RatingTable> tables, std::span<const RowPlace> rows,
                  const UserKeys& keys, Scratch& scratch, const int32_t* items, float* ratings) {
  uint32_t* picks = scratch.items.data();
  uint32_t* spare = scratch.draws.data();
  for (int64_t user = 0; user < std::ssize(rows); ++user) {
    if (user + 2 < std::ssize(rows)) foresee(rows[user + 2], items, ratings);
    const auto [first_entry, degree, cluster] = rows[user];
    const RatingTable& table = tables[cluster];
    if (!table.sole_row.empty()) {
      std::ranges::copy(table.sole_row, ratings + first_entry);
      continue;
    }
    const auto* places = reinterpret_cast<const uint32_t*>(items) + first_entry;
    if (!table.groups.empty()) {
      find_places(table.groups.data(), places, degree, picks);
      places = picks;
    }
    pick_in_urns(table, places, degree, UserBits(keys[user]), picks, spare);
    write_picked(table, picks, degree, spare, ratings + first_entry);
  }
}

}  // namespace ratesynth::methods::paper::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::methods::paper {

HWY_EXPORT(draw_ratings);

void draw_ratings(std::span<const RatingTable> tables, std::span<const RowPlace> rows,
                  const UserKeys& keys, Scratch& scratch, const int32_t* items, float* ratings) {
  HWY_DYNAMIC_DISPATCH(draw_ratings)
  (tables, rows, keys, scratch, items, ratings);
}

}  // namespace ratesynth::methods::paper
#endif
