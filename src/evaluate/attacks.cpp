#include "ratesynth/evaluate/attacks.hpp"

#include <numeric>

#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/recommend/item_counts.hpp"
#include "ratesynth/recommend/overlaps.hpp"

namespace ratesynth::evaluate {
namespace {

/// A copy lacks at most a fifth of a user's items. So of their rarest fifth and this many more, it
/// has at least this many, and rare items rule out nearly everyone else.
constexpr int32_t hits_of_a_copy = 4;

/// Those that a catalogue of `item_count` has.
std::span<const int32_t> known_items(std::span<const int32_t> row, int32_t item_count) {
  return {row.begin(), std::ranges::lower_bound(row, item_count)};
}

/// Each user's `count(degree)` items with the lowest `popularity`, of those that have one.
Interactions rarest_items(const Interactions& rows, const std::vector<int32_t>& popularity,
                          int32_t (*count)(int32_t degree)) {
  Interactions rarest;
  rarest.item_count = static_cast<int32_t>(popularity.size());
  for (int64_t user = 0; user < rows.users(); ++user) {
    const auto known = known_items(rows.row(user), rarest.item_count);
    std::vector<int32_t> row(known.begin(), known.end());
    std::ranges::stable_sort(row, {}, [&](int32_t item) { return popularity[item]; });
    row.resize(std::min<size_t>(row.size(), count(rows.degree(user))));
    std::ranges::sort(row);
    rarest.add_row(row);
  }
  return rarest;
}

}  // namespace

std::vector<double> highest_jaccard(const Interactions& users, const Interactions& others) {
  recommend::Overlaps overlaps(others);
  std::vector<double> highest(users.users());
  for (int64_t user = 0; user < users.users(); ++user) {
    const auto shared = overlaps.with(users.row(user));
    const int64_t self = &users == &others ? user : -1;
    const int64_t degree = users.degree(user);
    // To do better, another user must share more than the best Jaccard of this one's items. Most
    // blocks of users hold none who does, and finding that out is vectorised.
    constexpr int64_t block = 64;
    for (int64_t begin = 0; begin < others.users(); begin += block) {
      const int64_t end = std::min(begin + block, others.users());
      int32_t most = 0;
      for (int64_t other = begin; other < end; ++other) most = std::max(most, shared[other]);
      if (share_of(most, degree) <= highest[user]) continue;
      for (int64_t other = begin; other < end; ++other) {
        const int64_t united = degree + others.degree(other) - shared[other];
        if (other != self) highest[user] = std::max(highest[user], share_of(shared[other], united));
      }
    }
  }
  return highest;
}

Interactions distinctive_users(const Interactions& real) {
  const std::vector<double> nearest = highest_jaccard(real, real);
  std::vector<int64_t> users;
  for (int64_t user = 0; user < real.users(); ++user) {
    if (real.degree(user) >= 10 && nearest[user] < 0.5) users.push_back(user);
  }
  return rows_of(real, users);
}

CopyFinder::CopyFinder(const Interactions& distinctive) : copied(distinctive.users()) {
  std::vector<int64_t> order(distinctive.users());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int64_t user) { return distinctive.degree(user); });
  users_ = rows_of(distinctive, order);
  watchers_ = transposed(rarest_items(users_, recommend::popularity_of(users_),
                                      [](int32_t degree) { return degree / 5 + hits_of_a_copy; }));
}

Figure CopyFinder::look_at(const Interactions& synthetic) {
  const auto degree_of = [&](int32_t user) { return int64_t{users_.degree(user)}; };
  std::vector<int32_t> hits(users_.users());
  std::vector<int32_t> users_hit;
  std::vector<uint8_t> in_row(users_.item_count);
  for (int64_t other = 0; other < synthetic.users(); ++other) {
    const int64_t degree = synthetic.degree(other);
    const auto row = known_items(synthetic.row(other), users_.item_count);
    for (const int32_t item : row) {
      in_row[item] = 1;
      const auto watchers = watchers_.row(item);
      for (auto user = std::ranges::lower_bound(watchers, 4 * degree / 5, {}, degree_of);
           user != watchers.end() && 4 * degree_of(*user) <= 5 * degree; ++user) {
        if (hits[*user]++ == 0) users_hit.push_back(*user);
      }
    }
    for (const int32_t user : users_hit) {
      if (std::exchange(hits[user], 0) < std::min(hits_of_a_copy, users_.degree(user))) continue;
      int64_t shared = 0;
      for (const int32_t item : users_.row(user)) shared += in_row[item];
      if (5 * shared >= 4 * (degree + degree_of(user) - shared)) copied[user] = 1;
    }
    users_hit.clear();
    for (const int32_t item : row) in_row[item] = 0;
  }
  return copied.empty() ? Figure() : share_of(std::ranges::count(copied, 1), std::ssize(copied));
}

std::vector<double> nearest_scores(const Interactions& people, const Published& dataset) {
  return highest_jaccard(people, dataset.rows);
}

std::vector<double> catalogue_scores(const Interactions& people, const Published& dataset) {
  std::vector<double> scores(people.users());
  for (int64_t person = 0; person < people.users(); ++person) {
    const auto listed = known_items(people.row(person), dataset.rows.item_count);
    scores[person] = share_of(std::ssize(listed), people.degree(person)) - 1;
  }
  return scores;
}

std::vector<double> cover_scores(const Interactions& people, const Published& dataset) {
  Interactions clusters_of_items = transposed(dataset.rows);
  for (int32_t& user : clusters_of_items.items) user = dataset.clusters[user];
  clusters_of_items.item_count = std::ranges::max(dataset.clusters) + 1;
  recommend::Overlaps overlaps(transposed(as_sets(clusters_of_items)));
  std::vector<double> scores(people.users());
  for (int64_t person = 0; person < people.users(); ++person) {
    const int32_t covered = std::ranges::max(overlaps.with(people.row(person)));
    scores[person] = share_of(covered, people.degree(person));
  }
  return scores;
}

std::vector<double> pair_scores(const Interactions& people, const Published& dataset) {
  const std::vector<int32_t> popularity = recommend::popularity_of(dataset.rows);
  const Interactions watched = rarest_items(people, popularity, [](int32_t) { return 30; });
  const Interactions watchers = transposed(watched);
  // A very long user has few items that anyone watches.
  Interactions rows;
  rows.item_count = dataset.rows.item_count;
  for (int64_t user = 0; user < dataset.rows.users(); ++user) {
    std::ranges::copy_if(dataset.rows.row(user), std::back_inserter(rows.items),
                         [&](int32_t item) { return watchers.degree(item) > 0; });
    rows.offsets.push_back(std::ssize(rows.items));
  }
  const Interactions columns = transposed(rows);
  std::vector<double> scores(people.users());
  // Only the counts that will be read are cleared.
  std::vector<uint32_t> together(columns.users());
  for (int32_t item = 0; item < columns.users(); ++item) {
    if (watchers.degree(item) == 0) continue;
    const auto later_in = [&](std::span<const int32_t> row) {
      return std::span(std::ranges::upper_bound(row, item), row.end());
    };
    for (const int32_t person : watchers.row(item)) {
      for (const int32_t other : later_in(watched.row(person))) together[other] = 0;
    }
    for (const int32_t user : columns.row(item)) {
      for (const int32_t other : later_in(rows.row(user))) ++together[other];
    }
    for (const int32_t person : watchers.row(item)) {
      const double pairs = watched.degree(person) * (watched.degree(person) - 1) / 2.0;
      for (const int32_t other : later_in(watched.row(person))) {
        const double expected =
            popularity[item] * share_of(popularity[other], dataset.rows.users());
        scores[person] += portable_log((together[other] + 0.5) / (expected + 0.5)) / pairs;
      }
    }
  }
  return scores;
}

AttackResult separation(std::span<const double> members, std::vector<double> outsiders) {
  std::ranges::sort(outsiders);
  const double threshold = outsiders[outsiders.size() - 1 - outsiders.size() / 100];
  int64_t half_wins = 0;
  int64_t found = 0;
  for (const double score : members) {
    const auto [below, up_to] = std::equal_range(outsiders.begin(), outsiders.end(), score);
    half_wins += (below - outsiders.begin()) + (up_to - outsiders.begin());
    found += score > threshold ? 1 : 0;
  }
  return {share_of(half_wins, 2 * std::ssize(members) * std::ssize(outsiders)),
          share_of(found, std::ssize(members))};
}

std::vector<AttackResult> run_attacks(const Halves& real, const Published& dataset, uint64_t seed) {
  const auto some_of = [&](const Users& half) {
    return rows_of(half.rows, random_users(half.count(), most_attacked_people, seed));
  };
  Interactions people = some_of(real.members);
  const int64_t members = people.users();
  const Interactions outsiders = some_of(real.outsiders);
  people.add_rows(outsiders, {0, outsiders.users()});
  for (int32_t& item : people.items) {
    if (!dataset.listed[item]) item += dataset.rows.item_count;
  }
  std::vector<AttackResult> results;
  for (const Attack& attack : all_attacks) {
    const std::vector<double> scores = attack.scores(as_sets(people), dataset);
    results.push_back(
        separation(std::span(scores).first(members), {scores.begin() + members, scores.end()}));
  }
  return results;
}

}  // namespace ratesynth::evaluate
