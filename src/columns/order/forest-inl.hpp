// Included once for each instruction set.
#if defined(RATESYNTH_FOREST_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RATESYNTH_FOREST_INL
#undef RATESYNTH_FOREST_INL
#else
#define RATESYNTH_FOREST_INL
#endif

#include "columns/order/cohort-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::columns::HWY_NAMESPACE {

/// About logistic, from `noise_bits` random bits. A float's bits are nearly its logarithm.
HWY_INLINE Reals noise_of(Ints number) {
  const auto log_of = [](Ints of) HWY_ATTR { return hn::BitCast(indices, real(of)); };
  const Ints odd = number + number + ints(1);
  return real(log_of(odd) - log_of(ints(2 << noise_bits) - odd)) *
         floats(noise_in_a_doubling * 0x1p-23);
}

/// Puts each user's items in order. Items that follow one another make a tree, and the user takes
/// one tree after another. A tree is a list from its root, in which an item's subtrees come right
/// after it.
class Forest {
 public:
  Forest(const Order& order, Cohort& cohort, int64_t most_items)
      : order_(order),
        cohort_(cohort),
        leaders_(most_items),
        nexts_(most_items),
        ancestors_(most_items),
        lasts_(most_items),
        sizes_(most_items),
        positions_(most_items),
        noises_(most_items) {}

  /// Draws each item's window, and makes it a tree. The users stay for so many `periods`.
  HWY_INLINE void plant(Reals periods) {
    const Lives& lives = order_.lives;
    // Seasons say nothing of the order of one day's events.
    const Reals by_season = periods * floats(season_weight / 256);
    UserBits random = cohort_.random(Purpose("plant"));
    for (int32_t index = 0; index < cohort_.highest_degree && !lives.of_item.empty(); ++index)
      cohort_.windows.set(index, look_up(lives.of_item.data(), cohort_.items[index]));
    for (int32_t index = 0; index < cohort_.highest_degree; ++index) {
      const Words bits = random.next();
      const Ints habits = cohort_.habits[index];
      const Words window_bits = random.next();
      Ints packed = bits_of<0, Window::lot_bits>(window_bits);
      if (!lives.of_item.empty()) {
        const Ints life = cohort_.windows[index];

        Ints halvings = code_at(lives.halvings, life & ints(life_kinds - 1), bits_of<8, 8>(bits));
        const auto is_sharpened = hn::And(bits_of<16, 8>(window_bits) < ints(lives.sharpness),
                                          halvings > ints(most_blunt_halvings));
        halvings = halvings - hn::VecFromMask(indices, is_sharpened);
        const auto is_waived = hn::AndNot(bits_of<24, 8>(window_bits) < ints(lives.firmness),
                                          (life & ints(firm_mark)) == ints(0));
        packed =
            packed | hn::IfThenZeroElse(is_waived, hn::ShiftLeft<16>(hn::ShiftRight<8>(life)) |
                                                       hn::ShiftLeft<Window::lot_bits>(halvings));
      }
      cohort_.windows.set(index, packed);

      // The narrower its window, the more an item's turn goes by that alone.
      const Window window(packed);
      const Reals freedom = real(window.width) * floats(1.0 / moments);
      const Reals lot = real(window.lot) * floats(1.0 / (1 << Window::lot_bits));
      const Reals wish = (real(window.opens) + real(window.width) * lot) *
                         floats((1 + debut_key) / (1 << period_bits));
      const Reals season =
          real(bits_of<8, 8>(habits)) + floats(debut_key) * real(bits_of<16, 8>(habits));
      const Reals lateness = real(bits_of<0, 8>(habits) - ints(128)) * floats(lateness_weight);
      positions_.set(index, freedom * lateness + by_season * between(wish, season, freedom));
      noises_.set(index, freedom * noise_of(bits_of<32 - noise_bits, noise_bits>(bits)));
      sizes_.set(index, floats(1));
      nexts_.set(index, ints(-1));
      ancestors_.set(index, ints(index));
      lasts_.set(index, ints(index));
      const auto leads = bits_of<0, 8>(bits) < ints(order_.succession.follow_chance);
      leaders_.set(index, hn::IfThenElseZero(leads, bits_of<24, 1>(habits)));
    }
  }

  /// Turns a user's marks of leaders into a list of them, and returns its length.
  HWY_INLINE int32_t list_leaders(int lane, std::span<const int32_t> row) {
    int32_t listed = 0;
    for (int32_t index = 0; index < std::ssize(row); ++index) {
      const int32_t leads = leaders_(index, lane);
      leaders_(listed, lane) = index;
      listed += leads;
      __builtin_prefetch(order_.succession.of(row[index] & -leads).data());
    }
    return listed;
  }

  /// `roots` has a 0 for each item of the catalogue. Here it is 1 more than a root's index.
  HWY_INLINE void join(int lane, std::span<const int32_t> row, int32_t listed, int32_t* roots) {
    if (listed == 0) return;
    for (int32_t index = 0; index < std::ssize(row); ++index) roots[row[index]] = index + 1;
    RandomStream random((*cohort_.user_keys)[cohort_.first + lane]);
    // From a random one on, so that an item's number gives it no first choice.
    for (int64_t left = listed, place = random.below(listed); left > 0; --left) {
      take_successors(lane, row, leaders_(place, lane), roots, random);
      place = place + 1 < listed ? place + 1 : 0;
    }
    for (const int32_t item : row) roots[item] = 0;
  }

  /// Sets the first steps of the path.
  HWY_INLINE void walk() {
    // A tree's turn is its items' mean position, plus the most extreme of their noises. So a
    // history ends in a large tree as often as it has one anywhere else.
    for (int32_t index = 0; index < cohort_.highest_degree; ++index) {
      const Reals turn = positions_[index] / sizes_[index] + noises_[index];
      const auto is_root = hn::And(ancestors_[index] == ints(index), ints(index) < cohort_.degrees);
      cohort_.keys.set(index,
                       hn::IfThenElse(is_root, truncated(turn * floats(0x1p19)), ints(INT32_MAX)));
      cohort_.places.set(index, ints(index));
    }
    cohort_.sort(cohort_.highest_degree);
    Ints next = ints(-1), trees = ints(0);
    for (int32_t step = 0; step < cohort_.highest_degree; ++step) {
      const auto has_ended = next < ints(0);
      const Ints index = hn::IfThenElse(has_ended, cohort_.places.at(trees), next);
      trees = trees - hn::VecFromMask(indices, has_ended);
      next = nexts_.at(index);
      cohort_.path.set(step, index);
    }
  }

 private:
  /// Gives a leader the strongest of its successors that follow no other item yet.
  HWY_INLINE void take_successors(int lane, std::span<const int32_t> row, int32_t leader,
                                  int32_t* roots, RandomStream& random) {
    const int32_t item = row[leader];
    const int32_t* successors = order_.succession.of(item).data();
    uint32_t free = 0;
    for (int first = 0; first < most_successors; first += lanes) {
      const Ints successor = hn::LoadU(indices, successors + first);
      // A short row is searched in less time than a gather takes.
      auto is_had = row.size() > 32 ? look_up(roots, successor) > ints(0) : ints(0) > ints(0);
      for (const int32_t had : row.first(row.size() > 32 ? 0 : row.size()))
        is_had = hn::Or(is_had, successor == ints(had));
      const auto is_free = hn::AndNot(successor == ints(item), is_had);
      std::array<uint8_t, 8> bits{};
      hn::StoreMaskBits(indices, is_free, bits.data());
      free |= (bits[0] | bits[1] << 8) << first;
    }
    if (free == 0) return;

    int32_t root = leader;
    while (ancestors_(root, lane) != root)
      root = ancestors_(root, lane) = ancestors_(ancestors_(root, lane), lane);
    for (int32_t after = leader; free != 0; free &= free - 1) {
      int32_t& mark = roots[successors[std::countr_zero(free)]];
      if (mark == 0 || mark == root + 1) continue;
      const int32_t child = std::exchange(mark, 0) - 1;
      const int32_t last = lasts_(child, lane);
      nexts_(last, lane) = std::exchange(nexts_(after, lane), child);
      if (nexts_(last, lane) < 0) lasts_(root, lane) = last;
      after = last;
      ancestors_(child, lane) = root;
      sizes_(root, lane) += sizes_(child, lane);
      positions_(root, lane) += positions_(child, lane);
      float& noise = noises_(root, lane);
      noise = noises_(std::abs(noises_(child, lane)) > std::abs(noise) ? child : root, lane);
      if (static_cast<int64_t>(random.bits() >> 56) >= order_.succession.branch_chance) break;
    }
  }

  const Order& order_;
  Cohort& cohort_;
  /// 1 for an item that may take a successor.
  Strip<int32_t> leaders_;
  Strip<int32_t> nexts_;
  /// Leads to the root.
  Strip<int32_t> ancestors_;
  // Of each root's whole tree.
  Strip<int32_t> lasts_;
  Strip<float> sizes_;
  Strip<float> positions_;
  Strip<float> noises_;
};

}  // namespace ratesynth::columns::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
