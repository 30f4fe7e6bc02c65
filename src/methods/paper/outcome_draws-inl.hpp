// Included once for each instruction set.
#if defined(RATESYNTH_OUTCOME_DRAWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RATESYNTH_OUTCOME_DRAWS_INL
#undef RATESYNTH_OUTCOME_DRAWS_INL
#else
#define RATESYNTH_OUTCOME_DRAWS_INL
#endif

#include "methods/paper/cluster_table.hpp"
#include "ratesynth/sampling/user_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::methods::paper::HWY_NAMESPACE {

using namespace sampling::HWY_NAMESPACE;

/// Turns a stream of random words into one of a cluster's outcomes.
class OutcomeDraws {
 public:
  HWY_INLINE OutcomeDraws(const ClusterTable& table, const UserBits& bits)
      : bits_(bits),
        rejected_(hn::Set(words, table.rejected_outcome)),
        operand_(hn::Set(words, table.alias ? table.alias->rejected() : table.spare_patterns)),
        alias_entries_(table.alias ? table.alias->entries() : nullptr) {}

  HWY_INLINE Words next() {
    const Words bits = bits_.next();
    if (alias_entries_ == nullptr) {
      // Lemire's unbiased bounded integers.
      const auto [high, low] = multiply_wide(bits, rejected_);
      return hn::IfThenElse(hn::Lt(low, operand_), rejected_, high);
    }
    // `AliasTable::Drawer` on every lane.
    const Words bucket = hn::And(bits, operand_);
    const Words entry = hn::GatherIndex(words, alias_entries_, hn::BitCast(indices, bucket));
    const auto keeps_bucket = hn::Lt(hn::Or(bits, operand_), entry);
    return hn::Min(hn::IfThenElse(keeps_bucket, bucket, hn::And(entry, operand_)), rejected_);
  }

  HWY_INLINE void fill(int64_t count, uint32_t* outcomes) {
    for (int64_t done = 0; done < count; done += lanes) hn::StoreU(next(), words, outcomes + done);
  }

 private:
  UserBits bits_;
  Words rejected_;
  Words operand_;
  const uint32_t* alias_entries_;
};

// An `ItemLookup` gives the item in an outcome: a pointer to narrow or wide entries, or this.
struct OutcomesAreItems {
  uint32_t operator[](uint32_t outcome) const { return outcome; }
};

HWY_INLINE Words items_in(OutcomesAreItems, Words outcomes) { return outcomes; }

template <class Item>
HWY_INLINE Words items_in(const Item* entries, Words outcomes) {
  const auto offsets = hn::BitCast(indices, hn::ShiftLeft<sizeof(Item) / 2>(outcomes));
  return hn::And(hn::GatherOffset(words, reinterpret_cast<const uint32_t*>(entries), offsets),
                 hn::Set(words, std::numeric_limits<Item>::max()));
}

/// Replaces outcomes with their items, by plain loads: the microcode of many processors makes a
/// gather slower. It may go on to the end of the last vector.
template <class ItemLookup>
HWY_INLINE void look_up(ItemLookup item_in, uint32_t* outcomes, int32_t count) {
  constexpr int step = std::min(lanes, 8);
  for (int32_t first = 0; first < count; first += step) {
#pragma GCC unroll 8
    for (int lane = 0; lane < step; ++lane)
      outcomes[first + lane] = item_in[outcomes[first + lane]];
  }
}

}  // namespace ratesynth::methods::paper::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
