#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/range.hpp"
#include "ratesynth/model/fields.hpp"

namespace ratesynth::model {

/// For each item. The weaker ones would seldom be followed. Stored models depend on it.
constexpr int32_t most_links = 64;

/// Links as counted, before calibration.
struct CountedLinks {
  LookupTable<int64_t> offsets{0};
  /// The heaviest first for each item.
  LookupTable<int32_t> targets;
  LookupTable<float> weights;
  /// For each item, how much of its users' weight went to the partners that became its links.
  LookupTable<float> linked_shares;

  std::span<const int32_t> targets_of(int64_t item) const {
    return {targets.data() + offsets[item], targets.data() + offsets[item + 1]};
  }
  void list(Fields& add) {
    add("offsets", offsets);
    add("targets", targets);
    add("weights", weights);
    add("linked_shares", linked_shares);
  }
};

/// Which partners of an item become its links.
struct LinkLimits {
  int64_t min_support;
  int64_t most = most_links;
};

/// Adds up the partners of one item after another.
class PartnerTally {
 public:
  explicit PartnerTally(int64_t items) : sums_(items), met_(items + 1) {}

  /// No user may give an item the same partner twice, and a user's weights sum to at most 1. The
  /// item itself is ignored.
  void add(std::span<const int32_t> partners, float weight);
  /// Appends the links of `item`, and starts again.
  void move_into(CountedLinks& counted, int32_t item, std::span<const int64_t> item_counts,
                 LinkLimits limits);

 private:
  struct Link {
    int32_t target;
    float weight;
  };
  struct Sum {
    int32_t users = 0;
    float weight = 0;
  };
  std::vector<Sum> sums_;
  std::vector<int32_t> met_;
  size_t met_count_ = 0;
  std::vector<Link> supported_;
};

/// Collective. `add_partners` is called for each of this rank's `own_items`, and must go through
/// the item's users in their order, so that sums do not depend on the number of ranks. Each node
/// holds the result once.
CountedLinks count_links(Collective& ranks, Range own_items, std::span<const int64_t> item_counts,
                         LinkLimits limits,
                         const std::function<void(int32_t item, PartnerTally&)>& add_partners);

}  // namespace ratesynth::model
