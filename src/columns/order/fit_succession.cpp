#include <algorithm>

#include "columns/order/fit_steps.hpp"
#include "ratesynth/model/link_counts.hpp"

namespace ratesynth::columns {
namespace {

/// Collective.
void count_successors(Collective& ranks, const Events& visits, std::span<const int64_t> item_counts,
                      int64_t min_support, Succession& succession) {
  const std::vector<int64_t> first_items = share_items(item_counts, ranks.size());
  std::vector<Window> windows = windows_of(visits, {0, visits.users()}, std::ssize(item_counts));
  std::vector<int64_t> counts(ranks.size());
  for (const ItemOwners owner_of(first_items); const Window& window : windows)
    ++counts[owner_of(window[0])];
  const ByRank<Window> own = exchange(ranks, std::exchange(windows, {}), counts);

  std::vector<int64_t> next_of_rank = own.offsets;
  const auto add_successors = [&](int32_t item, model::PartnerTally& tally) {
    for (int rank = 0; rank < ranks.size(); ++rank) {
      for (int64_t& next = next_of_rank[rank];
           next < own.offsets[rank + 1] && own.values[next][0] == item; ++next) {
        const Window& window = own.values[next];
        for (int64_t step = 1; step <= most_steps && window[step] >= 0; ++step)
          tally.add(std::span(&window[step], 1), 0.5F / static_cast<float>(step));
      }
    }
    return 1.0;
  };
  const Range items{first_items[ranks.rank()], first_items[ranks.rank() + 1]};
  const model::CountedLinks counted = model::join_links(
      ranks,
      model::count_links(items, item_counts, {min_support, most_successors}, add_successors));
  succession.successors =
      NodeTables(ranks).tabulate(std::ssize(item_counts) * most_successors, [&](int64_t place) {
        const auto item = static_cast<int32_t>(place / most_successors);
        const auto links = counted.targets_of(item);
        return place % most_successors < std::ssize(links) ? links[place % most_successors] : item;
      });
}

}  // namespace

std::vector<Window> windows_of(const Events& visits, Range users, int64_t item_count) {
  std::vector<int64_t> next_places(item_count);
  for (int64_t entry = visits.offsets[users.begin]; entry < visits.offsets[users.end]; ++entry)
    ++next_places[visits.items[entry]];
  next_places = offsets_of(next_places);
  std::vector<Window> windows(next_places.back());
  for (int64_t user = users.begin; user < users.end; ++user) {
    for (auto rest = visits.items_of(user); !rest.empty(); rest = rest.subspan(1)) {
      Window& window = windows[next_places[rest.front()]++];
      for (size_t step = 0; step < window.size(); ++step)
        window[step] = step < rest.size() ? rest[step] : -1;
    }
  }
  return windows;
}

Succession fit_succession(Collective& ranks, const Events& first_visits, const Support& support,
                          int32_t items) {
  ItemMeans places(items);
  for (int64_t user = 0; user < first_visits.users(); ++user) {
    const std::span<const int32_t> visits = first_visits.items_of(user);
    for (int64_t place = 0; place < std::ssize(visits); ++place)
      places.add(visits[place], (256 * place + 128) / std::ssize(visits));
  }
  places.sum_over(ranks);
  Succession succession;
  std::vector<int64_t> item_counts(items);
  for (int32_t item = 0; item < items; ++item) item_counts[item] = places.users(item);
  succession.lateness = places.means(128, support);
  count_successors(ranks, first_visits, item_counts, support.min_users, succession);
  return succession;
}

}  // namespace ratesynth::columns
