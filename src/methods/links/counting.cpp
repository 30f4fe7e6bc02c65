#include "methods/links/counting.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "methods/links/constants.hpp"
#include "ratesynth/core/random.hpp"

namespace ratesynth::methods::links {
namespace {

/// The rows of two items or more, with long ones cut at random into several. Two items share at
/// most one basket of a user, so a pair's baskets never outnumber its users.
Interactions baskets_of(const Reference& reference, uint64_t seed) {
  Interactions baskets;
  baskets.items.reserve(reference.rows.size());
  std::vector<int32_t> row;
  for (int64_t user = 0; user < reference.rows.users(); ++user) {
    row.assign(reference.rows.row(user).begin(), reference.rows.row(user).end());
    const int64_t parts = divide_up(std::ssize(row), most_basket_items);
    if (parts > 1) {
      RandomStream(seed, Purpose("baskets"), reference.first_user + user).shuffle(std::span(row));
    }
    for (int64_t part = 0; part < parts && row.size() > 1; ++part) {
      const Range places = even_share(std::ssize(row), parts, part);
      const auto basket = std::span(row).subspan(places.begin, places.size());
      if (parts > 1) std::ranges::sort(basket);
      baskets.add_row(basket);
    }
  }
  return baskets;
}

std::span<const int32_t> part_within(std::span<const int32_t> basket, Range items) {
  return {std::ranges::lower_bound(basket, items.begin),
          std::ranges::lower_bound(basket, items.end)};
}

/// Collective. The baskets of all ranks that hold one of this rank's items, in the users' order.
Interactions send_to_counters(Collective& ranks, Interactions baskets,
                              std::span<const int64_t> first_items) {
  std::vector<std::vector<int64_t>> bound_for(ranks.size());
  std::vector<int64_t> basket_counts(ranks.size());
  std::vector<int64_t> item_counts(ranks.size());
  for (int64_t basket = 0; basket < baskets.users(); ++basket) {
    int64_t next_rank = 0;
    for (const int32_t item : baskets.row(basket)) {
      if (item < first_items[next_rank]) continue;
      next_rank = std::ranges::upper_bound(first_items, item) - first_items.begin();
      bound_for[next_rank - 1].push_back(basket);
      ++basket_counts[next_rank - 1];
      item_counts[next_rank - 1] += baskets.degree(basket);
    }
  }
  std::vector<int64_t> sizes;
  std::vector<int32_t> items;
  items.reserve(std::accumulate(item_counts.begin(), item_counts.end(), int64_t{0}));
  for (const std::vector<int64_t>& chosen : bound_for) {
    for (const int64_t basket : chosen) {
      sizes.push_back(baskets.degree(basket));
      items.insert(items.end(), baskets.row(basket).begin(), baskets.row(basket).end());
    }
  }
  baskets = {};
  baskets.offsets = offsets_of(exchange(ranks, sizes, basket_counts).values);
  baskets.items = exchange(ranks, items, item_counts).values;
  return baskets;
}

/// A row of baskets for each of `items`, from the first.
Interactions baskets_by_item(const Interactions& baskets, Range items) {
  Interactions parts;
  parts.item_count = static_cast<int32_t>(items.size());
  for (int64_t basket = 0; basket < baskets.users(); ++basket) {
    parts.add_row(part_within(baskets.row(basket), items));
  }
  for (int32_t& item : parts.items) item -= static_cast<int32_t>(items.begin);
  return transposed(parts);
}

}  // namespace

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
                             std::span<const int64_t> item_counts, int64_t min_support) {
  const auto met = std::span(met_).first(std::exchange(met_count_, 0));
  const auto others_weight = [](Sum sum) {
    return sum.weight - sum.weight / static_cast<float>(sum.users);
  };
  supported_.clear();
  for (const int32_t partner : met) {
    const Sum sum = sums_[partner];
    if (sum.users < std::max<int64_t>(min_support, 2) || partner == item) continue;
    const auto others = static_cast<float>(sum.users - 1);
    supported_.push_back(
        {partner, others_weight(sum) * others * others / static_cast<float>(item_counts[partner])});
  }
  const auto heavier = [](CountedLinks::Link a, CountedLinks::Link b) {
    return std::pair(a.weight, b.target) > std::pair(b.weight, a.target);
  };
  if (std::ssize(supported_) > most_links) {
    std::ranges::nth_element(supported_, supported_.begin() + most_links, heavier);
    supported_.resize(most_links);
  }
  std::ranges::sort(supported_, heavier);

  float linked = 0;
  for (const CountedLinks::Link link : supported_) {
    counted.links.push_back(link);
    linked += others_weight(sums_[link.target]);
  }
  counted.offsets.push_back(std::ssize(counted.links));
  counted.linked_shares.push_back(linked /
                                  static_cast<float>(std::max<int64_t>(item_counts[item], 1)));
  for (const int32_t partner : met) sums_[partner] = {};
}

std::vector<int64_t> share_items(std::span<const int64_t> item_counts, int ranks) {
  const std::vector<int64_t> before = offsets_of(item_counts);
  std::vector<int64_t> first_items(ranks + 1, std::ssize(item_counts));
  for (int rank = 0; rank < ranks; ++rank) {
    const int64_t start = even_share(before.back(), ranks, rank).begin;
    first_items[rank] = std::ranges::lower_bound(before, start) - before.begin();
  }
  return first_items;
}

CountedLinks count_links(Collective& ranks, Range own_items, std::span<const int64_t> item_counts,
                         int64_t min_support,
                         const std::function<void(int32_t item, PartnerTally&)>& add_partners) {
  CountedLinks own;
  PartnerTally tally(std::ssize(item_counts));
  for (auto item = static_cast<int32_t>(own_items.begin); item < own_items.end; ++item) {
    add_partners(item, tally);
    tally.move_into(own, item, item_counts, min_support);
  }
  std::adjacent_difference(own.offsets.begin(), own.offsets.end(), own.offsets.begin());
  own.offsets.erase(own.offsets.begin());
  return {offsets_of(gather_all(ranks, own.offsets).values), gather_all(ranks, own.links).values,
          gather_all(ranks, own.linked_shares).values};
}

CountedLinks count_shared_users(Collective& ranks, const Reference& reference,
                                std::span<const int64_t> item_counts, int64_t min_support,
                                uint64_t seed, Log& log) {
  const std::vector<int64_t> first_items = share_items(item_counts, ranks.size());
  const Range own_items{first_items[ranks.rank()], first_items[ranks.rank() + 1]};
  const Interactions baskets = send_to_counters(ranks, baskets_of(reference, seed), first_items);
  Interactions by_item;
  agree(ranks, [&] { by_item = baskets_by_item(baskets, own_items); });
  return count_links(
      ranks, own_items, item_counts, min_support, [&](int32_t item, PartnerTally& tally) {
        for (const int32_t basket : by_item.row(item - own_items.begin)) {
          tally.add(baskets.row(basket), 1 / static_cast<float>(baskets.degree(basket) - 1));
        }
        log.progress(item - own_items.begin, own_items.size(), "items");
      });
}

}  // namespace ratesynth::methods::links
