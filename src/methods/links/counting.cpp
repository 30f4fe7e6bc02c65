#include <algorithm>
#include <numeric>
#include <utility>

#include "methods/links/fit_steps.hpp"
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

CountedLinks count_shared_users(Collective& ranks, const Reference& reference,
                                std::span<const int64_t> item_counts, int64_t min_support,
                                uint64_t seed, Log& log) {
  const std::vector<int64_t> first_items = share_items(item_counts, ranks.size());
  const Range own_items{first_items[ranks.rank()], first_items[ranks.rank() + 1]};
  const Interactions baskets = send_to_counters(ranks, baskets_of(reference, seed), first_items);
  Interactions by_item;
  agree(ranks, [&] { by_item = baskets_by_item(baskets, own_items); });
  return model::count_links(
      ranks, own_items, item_counts, min_support, [&](int32_t item, model::PartnerTally& tally) {
        for (const int32_t basket : by_item.row(item - own_items.begin)) {
          tally.add(baskets.row(basket), 1 / static_cast<float>(baskets.degree(basket) - 1));
        }
        log.progress(item - own_items.begin, own_items.size(), "items");
      });
}

}  // namespace ratesynth::methods::links
