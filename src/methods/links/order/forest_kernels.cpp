#include <algorithm>

#include "methods/links/order/sequencer.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/sampling/sort_row.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/links/order/forest_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ratesynth/sampling/store_kept-inl.hpp"
#include "ratesynth/sampling/user_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::methods::links::HWY_NAMESPACE {

using namespace sampling::HWY_NAMESPACE;

/// Makes each item a tree. Lists the leaders, which may take a successor, and returns their number.
HWY_INLINE int64_t plant(Forest& forest, std::span<const int32_t> items, int32_t periods,
                         const RandomKey& key) {
  const auto degree = static_cast<int32_t>(items.size());
  // Seasons say nothing of the order of one day's events.
  const auto by_season = hn::Set(reals, season_weight * static_cast<float>(periods) / 256);
  const Words follow_chance = hn::Set(words, forest.order.succession.follow_chance);
  UserBits random(key);
  int64_t leaders = 0;
  for (int32_t first = 0; first < degree; first += lanes) {
    const auto index = hn::Iota(indices, first);
    hn::StoreU(hn::Set(indices, -1), indices, &forest.nexts[first]);
    hn::StoreU(index, indices, &forest.ancestors[first]);
    hn::StoreU(index, indices, &forest.lasts[first]);
    hn::StoreU(hn::Set(reals, 1), reals, &forest.sizes[first]);
    const auto is_item = hn::Lt(index, hn::Set(indices, degree));
    const auto item = hn::IfThenElseZero(is_item, hn::LoadU(indices, items.data() + first));
    const Words habits = gather(forest.habits.data(), hn::BitCast(words, item));
    const auto season = hn::Add(to_reals(byte_of<1>(habits)),
                                hn::Mul(hn::Set(reals, debut_key), to_reals(byte_of<2>(habits))));
    hn::StoreU(hn::Add(hn::Mul(hn::Set(reals, lateness_weight), to_reals(byte_of<0>(habits))),
                       hn::Mul(by_season, season)),
               reals, &forest.leanings[first]);
    const Words bits = random.next();
    hn::StoreU(hn::BitCast(reals, gather(forest.luck_table.data(), hn::ShiftRight<22>(bits))),
               reals, &forest.lucks[first]);
    const auto leads = hn::RebindMask(indices, hn::Lt(byte_of<0>(bits), follow_chance));
    leaders += store_kept(indices, index, hn::And(leads, is_item), &forest.leaders[leaders]);
  }
  return leaders;
}

/// Gives a leader the strongest of its successors that follow no other item yet.
HWY_INLINE void take_successors(Forest& forest, int32_t item, int32_t leader,
                                RandomStream& random) {
  const Succession& succession = forest.order.succession;
  const int32_t* successors = succession.successors.data() + succession.offsets[item];
  uint32_t free = 0;
  for (int64_t place = succession.offsets[item + 1] - succession.offsets[item]; place-- > 0;)
    free = 2 * free + (forest.roots[successors[place]] != 0 ? 1 : 0);
  if (free == 0) return;

  int32_t root = leader;
  while (forest.ancestors[root] != root)
    root = forest.ancestors[root] = forest.ancestors[forest.ancestors[root]];
  for (int32_t after = leader; free != 0; free &= free - 1) {
    int32_t& mark = forest.roots[successors[std::countr_zero(free)]];
    if (mark == 0 || mark == root + 1) continue;
    const int32_t child = std::exchange(mark, 0) - 1;
    const int32_t last = forest.lasts[child];
    forest.nexts[last] = std::exchange(forest.nexts[after], child);
    if (forest.nexts[last] < 0) forest.lasts[root] = last;
    after = last;
    forest.ancestors[child] = root;
    forest.sizes[root] += forest.sizes[child];
    forest.leanings[root] += forest.leanings[child];
    const bool is_luckier = std::abs(forest.lucks[child]) > std::abs(forest.lucks[root]);
    forest.lucks[root] = forest.lucks[is_luckier ? child : root];
    if (static_cast<int64_t>(random.bits() >> 56) >= succession.branch_chance) break;
  }
}

/// A tree's turn is its items' mean leaning, plus the most extreme of their random numbers. So a
/// history ends in a large tree as often as it has one anywhere else.
HWY_INLINE void walk_trees(Forest& forest, int32_t degree) {
  const float least_luck = forest.luck_table.front();
  const int index_bits = std::bit_width<uint32_t>(degree);
  const float units = static_cast<float>(int64_t{1} << (31 - index_bits)) /
                      (256 * (lateness_weight + season_weight * (1 + debut_key)) - 2 * least_luck);
  int32_t* turns = forest.turns.data();
  int64_t trees = 0;
  for (int32_t first = 0; first < degree; first += lanes) {
    const auto load = [&](const Buffer<float>& of)
                          HWY_ATTR { return hn::LoadU(reals, &of[first]); };
    const auto index = hn::Iota(indices, first);
    const auto turn = hn::Add(hn::Div(load(forest.leanings), load(forest.sizes)),
                              hn::Sub(load(forest.lucks), hn::Set(reals, least_luck)));
    const auto whole_turn = hn::ConvertTo(indices, hn::Mul(turn, hn::Set(reals, units)));
    const auto is_root = hn::And(hn::Eq(index, hn::LoadU(indices, &forest.ancestors[first])),
                                 hn::Lt(index, hn::Set(indices, degree)));
    trees += store_kept(indices, hn::Or(hn::ShiftLeftSame(whole_turn, index_bits), index), is_root,
                        turns + trees);
  }
  sampling::sort_row(std::span(turns, trees));
  const int32_t* nexts = forest.nexts.data();
  const uint32_t index_mask = (uint32_t{1} << index_bits) - 1;
  for (int32_t next = -1; int32_t & index : std::span(forest.path).first(degree)) {
    // All ones at the end of a tree. A branch on that would often be mispredicted.
    const int32_t has_ended = next >> 31;
    index = (next & ~has_ended) | (*turns & index_mask & has_ended);
    turns -= has_ended;
    next = nexts[index];
  }
}

void find_path(Forest& forest, std::span<const int32_t> items, int32_t periods,
               const RandomKey& key) {
  const int64_t leaders = plant(forest, items, periods, key);
  const Succession& succession = forest.order.succession;
  for (const int32_t leader : std::span(forest.leaders).first(leaders))
    __builtin_prefetch(succession.successors.data() + succession.offsets[items[leader]]);
  for (int32_t mark = 0; const int32_t item : items) forest.roots[item] = ++mark;
  RandomStream random(key);
  // From a random one on, so that an item's number gives it no first choice.
  for (int64_t left = leaders, place = random.below(leaders); left > 0; --left) {
    take_successors(forest, items[forest.leaders[place]], forest.leaders[place], random);
    place = place + 1 < leaders ? place + 1 : 0;
  }
  for (const int32_t item : items) forest.roots[item] = 0;
  walk_trees(forest, static_cast<int32_t>(items.size()));
}

}  // namespace ratesynth::methods::links::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::methods::links {

Forest::Forest(const model::Model& model, const Order& model_order)
    : order(model_order), habits(model.items()), roots(model.items()) {
  for (size_t place = 0; place < luck_table.size(); ++place) {
    const double share =
        (static_cast<double>(place) + 0.5) / static_cast<double>(luck_table.size());
    luck_table[place] = static_cast<float>(luck_scale * portable_log(share / (1 - share)));
  }
  for (int32_t item = 0; item < model.items(); ++item) {
    habits[item] = order.succession.lateness[item];
    if (!order.timing.seasons.empty())
      habits[item] |= order.timing.seasons[item] << 8 | order.timing.debuts[item] << 16;
  }
  const int64_t room = int64_t{std::ranges::max(model.degrees.keys)} + sampling::sort_slack;
  for (Buffer<float>* array : {&sizes, &leanings, &lucks}) array->resize(room);
  for (Buffer<int32_t>* array : {&nexts, &ancestors, &lasts, &leaders, &turns, &path})
    array->resize(room);
}

HWY_EXPORT(find_path);

void Forest::order_items(std::span<const int32_t> items, int32_t periods, const RandomKey& key) {
  HWY_DYNAMIC_DISPATCH(find_path)(*this, items, periods, key);
}

}  // namespace ratesynth::methods::links
#endif
