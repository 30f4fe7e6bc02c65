#include "ratesynth/model/link_counts.hpp"

#include <algorithm>
#include <utility>

#include "ratesynth/core/node_rows.hpp"

namespace ratesynth::model {

void PartnerTally::add(std::span<const int32_t> partners, float weight) {
  size_t met_count = met_count_;
  for (const int32_t partner : partners) {
    Sum& sum = sums_[partner];
    met_[met_count] = partner;
    met_count += sum.users++ == 0;
    sum.weight += weight;
  }
  met_count_ = met_count;
}

// One user of each pair is left out: chance alone gives most pairs that one, and what only they
// have is theirs. The square of the cosine then keeps a long walk from drifting to popular items.
void PartnerTally::move_into(CountedLinks& counted, int32_t item,
                             std::span<const int64_t> item_counts, LinkLimits limits) {
  const auto met = std::span(met_).first(std::exchange(met_count_, 0));
  const auto others_weight = [](Sum sum) {
    return sum.weight - sum.weight / static_cast<float>(sum.users);
  };
  const auto heavier = [](Link a, Link b) {
    return std::pair(a.weight, b.target) > std::pair(b.weight, a.target);
  };
  const auto keep_heaviest = [&] {
    std::ranges::nth_element(supported_, supported_.begin() + limits.most, heavier);
    const float first_dropped = supported_[limits.most].weight;
    supported_.resize(limits.most);
    return first_dropped;
  };
  supported_.clear();
  float least_weight = 0;
  for (const int32_t partner : met) {
    const Sum sum = sums_[partner];
    if (sum.users < std::max<int64_t>(limits.min_support, 2) || partner == item) continue;
    const auto others = static_cast<float>(sum.users - 1);
    const float weight =
        others_weight(sum) * others * others / static_cast<float>(item_counts[partner]);
    if (weight >= least_weight) supported_.push_back({partner, weight});
    if (std::ssize(supported_) == 4 * limits.most) least_weight = keep_heaviest();
  }
  if (std::ssize(supported_) > limits.most) keep_heaviest();
  std::ranges::sort(supported_, heavier);

  float linked = 0;
  for (const Link link : supported_) {
    counted.targets.push_back(link.target);
    counted.weights.push_back(link.weight);
    linked += others_weight(sums_[link.target]);
  }
  counted.offsets.push_back(std::ssize(counted.targets));
  counted.linked_shares.push_back(linked /
                                  static_cast<float>(std::max<int64_t>(item_counts[item], 1)));
  for (const int32_t partner : met) sums_[partner] = {};
}

CountedLinks count_links(Collective& ranks, Range own_items, std::span<const int64_t> item_counts,
                         LinkLimits limits,
                         const std::function<void(int32_t item, PartnerTally&)>& add_partners) {
  CountedLinks own;
  PartnerTally tally(std::ssize(item_counts));
  for (auto item = static_cast<int32_t>(own_items.begin); item < own_items.end; ++item) {
    add_partners(item, tally);
    tally.move_into(own, item, item_counts, limits);
  }
  return {join_offsets(ranks, own.offsets), gather_on_node(ranks, std::exchange(own.targets, {})),
          gather_on_node(ranks, std::exchange(own.weights, {})),
          gather_on_node(ranks, own.linked_shares)};
}

}  // namespace ratesynth::model
