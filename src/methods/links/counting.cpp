#include <algorithm>

#include "methods/links/fit_steps.hpp"
#include "ratesynth/core/node_rows.hpp"
#include "ratesynth/core/random.hpp"

namespace ratesynth::methods::links {
namespace {

/// The rows of two items or more, with long ones cut at random into several. Two items share at
/// most one basket of a user, so a pair's baskets never outnumber its users.
Interactions baskets_of(const Reference& reference, uint64_t seed) {
  Interactions baskets;
  baskets.item_count = reference.rows.item_count;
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

}  // namespace

CountedLinks count_shared_users(Collective& ranks, const Reference& reference,
                                std::span<const int64_t> item_counts, int64_t min_support,
                                uint64_t seed, Log& log) {
  Interactions own = baskets_of(reference, seed);
  const ItemUsers baskets_with(ranks, own, item_counts);
  const NodeRows baskets(ranks, std::exchange(own, {}));
  const Range items = baskets_with.items;
  return model::count_links(
      items, item_counts, {min_support}, [&](int32_t item, model::PartnerTally& tally) {
        log.progress(item - items.begin, items.size(), "items");
        const std::span<const int32_t> all = baskets_with.of(item);
        int64_t pairs = 0;
        for (const int32_t basket : all) pairs += baskets.length(basket);
        if (pairs == 0) return 1.0;
        const int64_t taken =
            divide_up(std::ssize(all) *
                          std::min(pairs, counted_pairs_for(item_counts[item],
                                                            std::ssize(item_counts), min_support)),
                      pairs);
        for (int64_t place = 0; place < taken; ++place) {
          if (place + 2 < taken) {
            const std::span later = baskets[all[(place + 2) * std::ssize(all) / taken]];
            for (size_t line = 0; line < later.size(); line += 16) __builtin_prefetch(&later[line]);
          }
          const int32_t basket = all[place * std::ssize(all) / taken];
          tally.add(baskets[basket], 1 / static_cast<float>(baskets.length(basket) - 1));
        }
        return static_cast<double>(taken) / static_cast<double>(all.size());
      });
}

}  // namespace ratesynth::methods::links
