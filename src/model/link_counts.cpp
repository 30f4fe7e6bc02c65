#include "ratesynth/model/link_counts.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "ratesynth/core/node_rows.hpp"

namespace ratesynth::model {

namespace {

size_t places_for(size_t partners) { return std::bit_ceil(4 * partners + 2); }

/// In a table of so many places.
uint32_t home_of(int32_t partner, size_t size) {
  return partner * 0x9E3779B1U >> (32 - std::countr_zero(size));
}

}  // namespace

void PartnerTally::add(std::span<const int32_t> partners, float weight) {
  append(partners_, partners);
  weights_.resize(partners_.size());
  std::fill(weights_.end() - std::ssize(partners), weights_.end(), weight);
}

void PartnerTally::sift(int64_t least_users) {
  const size_t size = places_for(std::min<size_t>(partners_.size(), 1 << 18));
  rough_counts_.assign(size, 0);
  uint8_t* const counts = rough_counts_.data();
  const auto enough = static_cast<uint8_t>(std::min<int64_t>(least_users, 255));
  const std::span partners(partners_);
  float* const weights = weights_.data();
  for (const int32_t partner : partners) {
    uint8_t& count = counts[home_of(partner, size)];
    count += count < enough ? 1 : 0;
  }
  size_t kept = 0;
  for (size_t place = 0; place < partners.size(); ++place) {
    const int32_t partner = partners[kept] = partners[place];
    weights[kept] = weights[place];
    kept += counts[home_of(partner, size)] < enough ? 0 : 1;
  }
  partners_.resize(kept);
}

// One user of each pair is left out: chance alone gives most pairs that one, and what only they
// have is theirs. The square of the cosine then keeps a long walk from drifting to popular items.
void PartnerTally::move_into(CountedLinks& counted, int32_t item, double users,
                             std::span<const int64_t> item_counts, LinkLimits limits) {
  const int64_t least_users = std::max<int64_t>(limits.min_support, 2);
  sift(least_users);
  const size_t size = places_for(std::min(partners_.size(), item_counts.size()));
  if (sums_.size() < size) sums_.resize(size);
  met_.resize(partners_.size() + 1);
  uint32_t* next_met = met_.data();
  for (const float* weight = weights_.data(); const int32_t partner : partners_) {
    uint32_t place = home_of(partner, size);
    // One test for "taken by another", which is rare, since "new" or not cannot be predicted.
    while ((sums_[place].partner ^ partner) > 0) place = (place + 1) & (size - 1);
    Sum& sum = sums_[*next_met = place];
    next_met += sum.users == 0 ? 1 : 0;
    sum = {partner, sum.users + 1, sum.weight + *weight++};
    __builtin_prefetch(&item_counts[partner]);
  }
  partners_.clear();
  const std::span met(met_.data(), next_met);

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
  for (const uint32_t place : met) {
    const Sum sum = std::exchange(sums_[place], {});
    if (sum.users < least_users || sum.partner == item) continue;
    const auto others = static_cast<float>(sum.users - 1);
    const float shared = sum.weight - sum.weight / static_cast<float>(sum.users);
    const float weight = shared * others * others / static_cast<float>(item_counts[sum.partner]);
    if (weight >= least_weight) supported_.push_back({sum.partner, weight, shared});
    if (std::ssize(supported_) == 4 * limits.most) least_weight = keep_heaviest();
  }
  if (std::ssize(supported_) > limits.most) keep_heaviest();
  std::ranges::sort(supported_, heavier);

  float linked = 0;
  for (const Link link : supported_) {
    counted.targets.push_back(link.target);
    counted.weights.push_back(link.weight);
    linked += link.shared_weight;
  }
  counted.offsets.push_back(std::ssize(counted.targets));
  counted.linked_shares.push_back(linked / static_cast<float>(std::max(users, 1.0)));
}

CountedLinks count_links(Range own_items, std::span<const int64_t> item_counts, LinkLimits limits,
                         const std::function<double(int32_t item, PartnerTally&)>& add_partners) {
  CountedLinks own;
  PartnerTally tally;
  for (auto item = static_cast<int32_t>(own_items.begin); item < own_items.end; ++item) {
    const double users = add_partners(item, tally) * static_cast<double>(item_counts[item]);
    tally.move_into(own, item, users, item_counts, limits);
  }
  return own;
}

CountedLinks join_links(Collective& ranks, CountedLinks own) {
  return {join_offsets(ranks, own.offsets), gather_on_node(ranks, std::exchange(own.targets, {})),
          gather_on_node(ranks, std::exchange(own.weights, {})),
          gather_on_node(ranks, own.linked_shares)};
}

}  // namespace ratesynth::model
