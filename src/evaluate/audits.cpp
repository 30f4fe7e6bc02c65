#include "ratesynth/evaluate/audits.hpp"

#include <numeric>

#include "ratesynth/evaluate/top_n.hpp"
#include "ratesynth/recommend/item_counts.hpp"
#include "ratesynth/recommend/overlaps.hpp"

namespace ratesynth::evaluate {
namespace {

constexpr int32_t least_distinctive_degree = 10;
constexpr double lookalike_jaccard = 0.5;

/// A copy lacks at most a fifth of a user's items. So of their rarest fifth and this many more, it
/// has at least this many, and rare items rule out nearly everyone else.
constexpr int32_t hits_of_a_copy = 4;

bool is_copy(int64_t shared, int64_t degree, int64_t other_degree) {
  return 5 * shared >= 4 * (degree + other_degree - shared);
}

int32_t watched_count(int32_t degree) { return std::min(degree, degree / 5 + hits_of_a_copy); }

Interactions by_rising_degree(const Interactions& rows) {
  std::vector<int64_t> order(rows.users());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return rows.degree(a) < rows.degree(b); });
  return rows_of(rows, order);
}

Interactions rarest_items(const Interactions& rows) {
  const std::vector<int32_t> popularity = recommend::popularity_of(rows);
  Interactions rarest;
  rarest.item_count = rows.item_count;
  std::vector<int32_t> row;
  for (int64_t user = 0; user < rows.users(); ++user) {
    row.assign(rows.row(user).begin(), rows.row(user).end());
    std::stable_sort(row.begin(), row.end(),
                     [&](int32_t a, int32_t b) { return popularity[a] < popularity[b]; });
    row.resize(watched_count(rows.degree(user)));
    std::sort(row.begin(), row.end());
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
    int64_t best_shared = 0;
    int64_t best_united = 1;
    // To do better, another user must share more than the best Jaccard of this one's items. Most
    // blocks of users hold none who does, and finding that out is vectorised.
    constexpr int64_t block = 64;
    for (int64_t begin = 0; begin < others.users(); begin += block) {
      const int64_t end = std::min(begin + block, others.users());
      int32_t most = 0;
      for (int64_t other = begin; other < end; ++other) most = std::max(most, shared[other]);
      if (most * best_united <= best_shared * degree) continue;
      for (int64_t other = begin; other < end; ++other) {
        const int64_t united = degree + others.degree(other) - shared[other];
        if (shared[other] * best_united > best_shared * united && other != self) {
          best_shared = shared[other];
          best_united = united;
        }
      }
    }
    highest[user] = static_cast<double>(best_shared) / static_cast<double>(best_united);
  }
  return highest;
}

Interactions distinctive_users(const Interactions& real) {
  const std::vector<double> nearest = highest_jaccard(real, real);
  std::vector<int64_t> users;
  for (int64_t user = 0; user < real.users(); ++user) {
    if (real.degree(user) >= least_distinctive_degree && nearest[user] < lookalike_jaccard) {
      users.push_back(user);
    }
  }
  return rows_of(real, users);
}

CopyFinder::CopyFinder(const Interactions& distinctive)
    : users_(by_rising_degree(distinctive)),
      watchers_(transposed(rarest_items(users_))),
      hits_(users_.users()),
      in_row_(users_.item_count),
      copied_(users_.users()) {
  for (int64_t user = 0; user < users_.users(); ++user) degrees_.push_back(users_.degree(user));
}

void CopyFinder::look_at(const Interactions& synthetic) {
  for (int64_t user = 0; user < synthetic.users(); ++user) look_at(synthetic.row(user));
}

void CopyFinder::look_at(std::span<const int32_t> row) {
  const int64_t degree = std::ssize(row);
  const auto first_with = [&](int64_t least) {
    return std::lower_bound(degrees_.begin(), degrees_.end(), least) - degrees_.begin();
  };
  const Range candidates{first_with(divide_up(4 * degree, 5)), first_with(5 * degree / 4 + 1)};
  if (candidates.empty()) return;

  const std::span known(row.begin(), std::lower_bound(row.begin(), row.end(), users_.item_count));
  for (const int32_t item : known) {
    in_row_[item] = 1;
    const auto watchers = watchers_.row(item);
    for (auto user = std::lower_bound(watchers.begin(), watchers.end(), candidates.begin);
         user != watchers.end() && *user < candidates.end; ++user) {
      if (hits_[*user]++ == 0) users_hit_.push_back(*user);
    }
  }
  for (const int32_t user : users_hit_) {
    const int32_t missed = watched_count(degrees_[user]) - std::exchange(hits_[user], 0);
    if (missed > degrees_[user] / 5 || copied_[user] != 0) continue;
    int64_t shared = 0;
    for (const int32_t item : users_.row(user)) shared += in_row_[item];
    copied_[user] = is_copy(shared, degree, degrees_[user]) ? 1 : 0;
  }
  users_hit_.clear();
  for (const int32_t item : known) in_row_[item] = 0;
}

int64_t CopyFinder::copied_count() const { return std::reduce(copied_.begin(), copied_.end()); }

std::optional<double> area_under_curve(const std::vector<double>& positives,
                                       std::vector<double> negatives) {
  if (positives.empty() || negatives.empty()) return std::nullopt;
  std::sort(negatives.begin(), negatives.end());
  int64_t half_wins = 0;
  for (const double score : positives) {
    const auto [below, up_to] = std::equal_range(negatives.begin(), negatives.end(), score);
    half_wins += (below - negatives.begin()) + (up_to - negatives.begin());
  }
  return static_cast<double>(half_wins) /
         static_cast<double>(2 * positives.size() * negatives.size());
}

std::optional<double> membership_auc(const Halves& real, const Interactions& synthetic) {
  return area_under_curve(highest_jaccard(real.members.rows, synthetic),
                          highest_jaccard(real.outsiders.rows, synthetic));
}

double borrowed_precision(const Interactions& outsiders, const Interactions& neighbours,
                          uint64_t seed) {
  Split split = with_bounded_test(split_interactions(outsiders, seed), seed);
  split.training.item_count = std::max(outsiders.item_count, neighbours.item_count);
  return score_recommender(*recommend::train_user_knn(split.training, neighbours), split.test)
      .precision;
}

std::optional<double> transfer(const Halves& real, const Interactions& synthetic, uint64_t seed) {
  const double with_real = borrowed_precision(real.outsiders.rows, real.members.rows, seed);
  if (with_real == 0) return std::nullopt;
  return borrowed_precision(real.outsiders.rows, synthetic, seed) / with_real;
}

}  // namespace ratesynth::evaluate
