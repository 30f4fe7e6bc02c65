#include <algorithm>

#include "columns/order/sequencer.hpp"
#include "ratesynth/sampling/sort_row.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "columns/order/forest_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ratesynth/sampling/store_kept-inl.hpp"
#include "ratesynth/sampling/user_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::columns::HWY_NAMESPACE {

using namespace sampling::HWY_NAMESPACE;

/// About logistic, from `noise_bits` random bits. A float's bits are nearly its logarithm.
HWY_INLINE hn::Vec<decltype(reals)> noise_of(Words number) {
  const auto log_of = [](Words of) HWY_ATTR { return hn::BitCast(words, to_reals(of)); };
  const Words odd = hn::Or(hn::ShiftLeft<1>(number), hn::Set(words, 1));
  const Words rest = hn::Sub(hn::Set(words, 2 << noise_bits), odd);
  return hn::Mul(to_reals(hn::Sub(log_of(odd), log_of(rest))),
                 hn::Set(reals, noise_in_a_doubling * 0x1p-23F));
}

/// One user's part of the forest. An index is a place in their row, and a tree is a list from its
/// root, in which an item's subtrees come right after it.
struct Trees {
  /// Makes each item a tree, and lists the leaders, which may take a successor.
  HWY_INLINE void plant(const Forest& forest, int32_t periods, const RandomKey& key) {
    // Seasons say nothing of the order of one day's events.
    const auto by_season = hn::Set(reals, season_weight * static_cast<float>(periods) / 256);
    const Words follow_chance = hn::Set(words, forest.succession.follow_chance);
    UserBits random(key);
    for (int32_t first = 0; first < degree; first += lanes) {
      const auto index = hn::Iota(indices, first);
      hn::StoreU(hn::Set(indices, -1), indices, nexts + first);
      hn::StoreU(index, indices, ancestors + first);
      hn::StoreU(index, indices, lasts + first);
      hn::StoreU(hn::Set(reals, 1), reals, sizes + first);
      const auto is_item = hn::Lt(index, hn::Set(indices, degree));
      const auto item = hn::IfThenElseZero(is_item, hn::LoadU(indices, items + first));
      const Words habits = gather(forest.habits.data(), hn::BitCast(words, item));
      const auto season = hn::Add(to_reals(byte_of<1>(habits)),
                                  hn::Mul(hn::Set(reals, debut_key), to_reals(byte_of<2>(habits))));
      hn::StoreU(hn::Add(hn::Mul(hn::Set(reals, lateness_weight), to_reals(byte_of<0>(habits))),
                         hn::Mul(by_season, season)),
                 reals, positions + first);
      const Words bits = random.next();
      hn::StoreU(noise_of(hn::ShiftRight<32 - noise_bits>(bits)), reals, noises + first);
      const auto leads = hn::And(hn::Lt(byte_of<0>(bits), follow_chance),
                                 hn::Gt(byte_of<3>(habits), hn::Zero(words)));
      listed += store_kept(indices, index, hn::And(hn::RebindMask(indices, leads), is_item),
                           list + listed);
    }
  }

  HWY_INLINE void prefetch(const Succession& succession) const {
    for (const int32_t leader : std::span(list, listed))
      __builtin_prefetch(succession.of(items[leader]).data());
  }

  HWY_INLINE void join(Forest& forest, const RandomKey& key) const {
    if (listed == 0) return;
    int32_t* roots = forest.roots.data();
    for (int32_t index = 0; index < degree; ++index) roots[items[index]] = index + 1;
    RandomStream random(key);
    // From a random one on, so that an item's number gives it no first choice.
    for (int64_t left = listed, place = random.below(listed); left > 0; --left) {
      take_successors(forest.succession, roots, list[place], random);
      place = place + 1 < listed ? place + 1 : 0;
    }
    for (int32_t index = 0; index < degree; ++index) roots[items[index]] = 0;
  }

  /// Gives a leader the strongest of its successors that follow no other item yet.
  HWY_INLINE void take_successors(const Succession& succession, int32_t* roots, int32_t leader,
                                  RandomStream& random) const {
    const int32_t* successors = succession.of(items[leader]).data();
    uint32_t free = 0;
    for (int first = 0; first < most_successors; first += lanes) {
      const auto successor = hn::LoadU(indices, successors + first);
      const auto is_free = hn::And(
          hn::Ne(successor, hn::Set(indices, items[leader])),
          hn::RebindMask(indices,
                         hn::Ne(gather(roots, hn::BitCast(words, successor)), hn::Zero(words))));
      std::array<uint8_t, 8> bits{};
      hn::StoreMaskBits(indices, is_free, bits.data());
      free |= (bits[0] | bits[1] << 8) << first;
    }
    if (free == 0) return;

    int32_t root = leader;
    while (ancestors[root] != root) root = ancestors[root] = ancestors[ancestors[root]];
    for (int32_t after = leader; free != 0; free &= free - 1) {
      int32_t& mark = roots[successors[std::countr_zero(free)]];
      if (mark == 0 || mark == root + 1) continue;
      const int32_t child = std::exchange(mark, 0) - 1;
      const int32_t last = lasts[child];
      nexts[last] = std::exchange(nexts[after], child);
      if (nexts[last] < 0) lasts[root] = last;
      after = last;
      ancestors[child] = root;
      sizes[root] += sizes[child];
      positions[root] += positions[child];
      noises[root] = noises[std::abs(noises[child]) > std::abs(noises[root]) ? child : root];
      if (static_cast<int64_t>(random.bits() >> 56) >= succession.branch_chance) break;
    }
  }

  /// Lists the roots, each below its turn: its items' mean position, plus the most extreme of their
  /// noises. So a history ends in a large tree as often as it has one anywhere else.
  HWY_INLINE void list_turns() {
    constexpr float most_noise = noise_in_a_doubling * (noise_bits + 1);
    const float units =
        static_cast<float>(int64_t{1} << (31 - index_bits())) /
        (256 * (lateness_weight + season_weight * (1 + debut_key)) + 2 * most_noise);
    listed = 0;
    for (int32_t first = 0; first < degree; first += lanes) {
      const auto load = [&](const float* of) HWY_ATTR { return hn::LoadU(reals, of + first); };
      const auto index = hn::Iota(indices, first);
      const auto turn = hn::Add(hn::Div(load(positions), load(sizes)),
                                hn::Add(load(noises), hn::Set(reals, most_noise)));
      const auto whole_turn = hn::ConvertTo(indices, hn::Mul(turn, hn::Set(reals, units)));
      const auto is_root = hn::And(hn::Eq(index, hn::LoadU(indices, ancestors + first)),
                                   hn::Lt(index, hn::Set(indices, degree)));
      listed += store_kept(indices, hn::Or(hn::ShiftLeftSame(whole_turn, index_bits()), index),
                           is_root, list + listed);
    }
  }

  /// Spoils the lists of later users.
  HWY_INLINE void walk(int32_t* path) const {
    sampling::sort_row(std::span(list, listed));
    const int32_t* turns = list;
    const uint32_t index_mask = (uint32_t{1} << index_bits()) - 1;
    for (int32_t next = -1; int32_t & index : std::span(path, degree)) {
      // All ones at the end of a tree. A branch on that would often be mispredicted.
      const int32_t has_ended = next >> 31;
      index = (next & ~has_ended) | (*turns & index_mask & has_ended);
      turns -= has_ended;
      next = nexts[index];
    }
  }

  int index_bits() const { return std::bit_width<uint32_t>(degree); }

  const int32_t* items;
  int32_t degree;
  int32_t* list;
  int32_t* nexts;
  /// Leads to the root.
  int32_t* ancestors;
  // Of each root's whole tree.
  int32_t* lasts;
  float* sizes;
  float* positions;
  float* noises;
  int64_t listed = 0;
};

/// Each stage goes over several users, so that one's loads are under way while another's wait.
void find_paths(Forest& forest, const Interactions& rows, Batch& batch) {
  std::array<Trees, Forest::users_at_a_time> grove;
  const int64_t room = std::ssize(forest.lists);
  for (int64_t first = 0, users = 0; first < std::ssize(batch.users); first += users) {
    users = 0;
    for (int64_t used = 0; used < Forest::items_at_a_time && users < std::ssize(grove) &&
                           first + users < std::ssize(batch.users);
         ++users) {
      const std::span<const int32_t> row = rows.row(batch.users[first + users]);
      int32_t* links = &forest.links[used];
      float* sums = &forest.sums[used];
      Trees trees{row.data(),
                  static_cast<int32_t>(row.size()),
                  &forest.lists[used],
                  links,
                  links + room,
                  links + 2 * room,
                  sums,
                  sums + room,
                  sums + 2 * room};
      trees.plant(forest, batch.periods[first + users], batch.keys[first + users]);
      grove[users] = trees;
      used += round_up(trees.degree, lanes);
    }
    for (int64_t user = 0; user < users; ++user) grove[user].prefetch(forest.succession);
    for (int64_t user = 0; user < users; ++user) grove[user].join(forest, batch.keys[first + user]);
    for (int64_t user = 0; user < users; ++user) grove[user].list_turns();
    for (int64_t user = users; user-- > 0;)
      grove[user].walk(&batch.paths[rows.offsets[batch.users[first + user]] - batch.first_entry]);
  }
}

}  // namespace ratesynth::columns::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::columns {

Forest::Forest(const model::Model& model, const Order& order)
    : succession(order.succession), habits(model.items()), roots(model.items()) {
  for (int32_t item = 0; item < model.items(); ++item) {
    habits[item] = succession.lateness[item] | (succession.of(item).front() != item ? 1 << 24 : 0);
    if (!order.timing.seasons.empty())
      habits[item] |= order.timing.seasons[item] << 8 | order.timing.debuts[item] << 16;
  }
  lists.resize(items_at_a_time + std::ranges::max(model.degrees.keys) + sampling::sort_slack);
  links.resize(3 * lists.size());
  sums.resize(3 * lists.size());
}

HWY_EXPORT(find_paths);

void Forest::order_items(const Interactions& rows, Batch& batch) {
  HWY_DYNAMIC_DISPATCH(find_paths)(*this, rows, batch);
}

}  // namespace ratesynth::columns
#endif
