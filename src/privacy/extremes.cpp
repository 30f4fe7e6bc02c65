#include <algorithm>
#include <map>
#include <numeric>

#include "privacy/steps.hpp"

namespace ratesynth::privacy {
namespace {

/// Collective. The mean of the `min_users`th highest figure to the one twice as far down, among all
/// ranks' users. So that many reach it, and it is nobody's own.
template <class FigureOf>
int64_t shared_maximum(Collective& ranks, int64_t min_users, int64_t users, FigureOf figure_of) {
  const auto keep_highest = [&](auto& figures) {
    const int64_t kept = std::min<int64_t>(2 * min_users, std::ssize(figures));
    std::ranges::partial_sort(figures, figures.begin() + kept, std::greater());
    figures.resize(kept);
  };
  std::vector<int64_t> own(users);
  for (int64_t user = 0; user < users; ++user) own[user] = figure_of(user);
  keep_highest(own);
  Buffer<int64_t> all = gather_all(ranks, own).values;
  keep_highest(all);
  return std::reduce(all.begin() + min_users - 1, all.end()) / (min_users + 1);
}

/// Each user keeps up to `most_items`, by a lot that the items' ids have no part in.
void thin_rows(int64_t most_items, std::span<const Fingerprint> prints, Reference& reference) {
  Interactions& rows = reference.rows;
  std::vector<std::pair<uint64_t, int64_t>> lots;
  int64_t kept = 0;
  for (int64_t user = 0, entry = 0; user < rows.users(); ++user) {
    const int64_t end = rows.offsets[user + 1];
    const bool is_long = end - entry > most_items;
    for (lots.clear(); entry < end; ++entry) {
      const Fingerprint& print = prints[rows.items[entry]];
      lots.emplace_back(is_long ? print.hash(reference.first_user + user) : 0, entry);
    }
    if (is_long) {
      std::ranges::sort(lots);
      lots.resize(most_items);
      std::ranges::sort(lots, {}, &std::pair<uint64_t, int64_t>::second);
    }
    for (const auto& [lot, place] : lots) {
      if (!rows.values.empty()) rows.values[kept] = rows.values[place];
      rows.items[kept++] = rows.items[place];
    }
    rows.offsets[user + 1] = kept;
  }
  rows.items.resize(kept);
  if (!rows.values.empty()) rows.values.resize(kept);
}

/// Each user keeps the first visits to the items of their row, and up to `most_events` in all.
void thin_events(int64_t most_events, Reference& reference) {
  const Events all = std::exchange(reference.events, {});
  enum class Visit : char { unwanted, first, later };
  std::vector<Visit> next_visit(reference.rows.item_count);
  std::vector<int64_t> kept;
  std::vector<int64_t> returns;
  for (int64_t user = 0; user < all.users(); ++user) {
    for (const int32_t item : reference.rows.row(user)) next_visit[item] = Visit::first;
    kept.clear();
    returns.clear();
    for (int64_t entry = all.offsets[user]; entry < all.offsets[user + 1]; ++entry) {
      Visit& visit = next_visit[all.items[entry]];
      if (visit == Visit::unwanted) continue;
      (std::exchange(visit, Visit::later) == Visit::first ? kept : returns).push_back(entry);
    }
    for (const int32_t item : reference.rows.row(user)) next_visit[item] = Visit::unwanted;

    if (const int64_t room = most_events - std::ssize(kept); std::ssize(returns) > room) {
      RandomStream(0, Purpose("kept returns"), reference.first_user + user)
          .shuffle(std::span(returns));
      // Each item keeps its earliest, so that no funnel loses a step from its middle.
      std::map<int32_t, int64_t> left;
      for (const int64_t entry : std::span(returns).first(room)) ++left[all.items[entry]];
      std::ranges::sort(returns);
      std::erase_if(returns, [&](int64_t entry) { return left[all.items[entry]]-- <= 0; });
    }
    kept.insert(kept.end(), returns.begin(), returns.end());
    if (!returns.empty()) std::ranges::sort(kept);
    reference.events.add_user(all, kept);
  }
}

}  // namespace

void bound_histories(Collective& ranks, int64_t min_users, std::span<const Fingerprint> prints,
                     Reference& reference) {
  const int64_t users = reference.rows.users();
  const auto degree = [&](int64_t user) { return reference.rows.degree(user); };
  thin_rows(shared_maximum(ranks, min_users, users, degree), prints, reference);
  reference.total_interactions = reduce(ranks, reference.rows.size());
  if (!reference.schema.order) return;
  const auto length = [&](int64_t user) { return reference.events.length(user); };
  thin_events(shared_maximum(ranks, min_users, users, length), reference);
}

void bound_times(Collective& ranks, int64_t min_users, Reference& reference) {
  Buffer<int64_t>& times = reference.events.times();
  const std::vector<int64_t>& offsets = reference.events.offsets;
  const int64_t users = reference.events.users();
  const int64_t first =
      -shared_maximum(ranks, min_users, users, [&](int64_t user) { return -times[offsets[user]]; });
  const int64_t last = shared_maximum(ranks, min_users, users,
                                      [&](int64_t user) { return times[offsets[user + 1] - 1]; });
  for (int64_t& time : times) time = std::clamp(time, first, last);
}

}  // namespace ratesynth::privacy
