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
  /// No user may give an item the same partner twice, and a user's weights sum to at most 1. The
  /// item itself is ignored.
  void add(std::span<const int32_t> partners, float weight);
  /// Appends the links of `item`, for so many of its `users`, and starts again.
  void move_into(CountedLinks& counted, int32_t item, double users,
                 std::span<const int64_t> item_counts, LinkLimits limits);

 private:
  struct Link {
    int32_t target;
    float weight;
    float shared_weight;
  };
  struct Sum {
    int32_t partner = -1;
    int32_t users = 0;
    float weight = 0;
  };
  /// Drops most partners that have too few users, at less cost than summing them.
  void sift(int64_t least_users);

  // The partners as added, and their weights.
  Buffer<int32_t> partners_;
  Buffer<float> weights_;
  // Hash tables, so that a rank's memory does not grow with the catalogue.
  std::vector<uint8_t> rough_counts_;
  std::vector<Sum> sums_;
  /// The places of `sums_` in use.
  Buffer<uint32_t> met_;
  std::vector<Link> supported_;
};

/// The links of this rank's items. `add_partners` must go through an item's users in their order,
/// so that sums do not depend on the number of ranks. It returns the share of them that it has
/// added.
CountedLinks count_links(Range own_items, std::span<const int64_t> item_counts, LinkLimits limits,
                         const std::function<double(int32_t item, PartnerTally&)>& add_partners);
/// Collective. Those of all ranks, which each node holds once.
CountedLinks join_links(Collective& ranks, CountedLinks own);

}  // namespace ratesynth::model
