#include "ratesynth/recommend/recommender.hpp"

#include <cmath>

#include "ratesynth/core/random.hpp"
#include "ratesynth/recommend/item_counts.hpp"
#include "ratesynth/recommend/overlaps.hpp"
#include "recommend/scoring.hpp"

namespace ratesynth::recommend {
namespace {

/// 1 / sqrt(degree) for each row.
std::vector<float> inverse_norms(const Interactions& rows) {
  std::vector<float> inverses(rows.users());
  for (int64_t row = 0; row < rows.users(); ++row) {
    inverses[row] = 1 / std::sqrt(std::max(1.0F, 1.0F * rows.degree(row)));
  }
  return inverses;
}

constexpr int64_t item_knn_batch = 16;
/// One for each user of the batch.
using Weights = std::array<float, item_knn_batch>;

Weights sum_over(std::span<const int32_t> places, const std::vector<Weights>& weights) {
  Weights sum{};
  for (const int32_t place : places) {
    // Unrolled, the loop over places is vectorised instead, with a shuffle for every load.
#pragma GCC unroll 4
    for (int64_t lane = 0; lane < item_knn_batch; ++lane) sum[lane] += weights[place][lane];
  }
  return sum;
}

}  // namespace

Recommender train_random(const Interactions& training, uint64_t seed) {
  return [&training, seed, items = items_in(training)](int64_t user, int32_t count) {
    RandomStream random(seed, Purpose("random recommender"), user);
    const int64_t length = std::min<int64_t>(count, std::ssize(items) - training.degree(user));
    std::vector<int32_t> list;
    while (std::ssize(list) < length) {
      const int32_t item = items[random.below(std::ssize(items))];
      if (!has_item(training, user, item) && std::ranges::count(list, item) == 0)
        list.push_back(item);
    }
    return list;
  };
}

Recommender train_most_popular(const Interactions& training, uint64_t /*seed*/) {
  return [&training, items = items_by_popularity(training)](int64_t user, int32_t count) {
    std::vector<int32_t> list;
    for (auto item = items.begin(); item != items.end() && std::ssize(list) < count; ++item) {
      if (!has_item(training, user, *item)) list.push_back(*item);
    }
    return list;
  };
}

Recommender train_user_knn(const Interactions& training, uint64_t /*seed*/) {
  return train_user_knn_on(training, training);
}

Recommender train_user_knn_on(const Interactions& training, const Interactions& neighbours) {
  constexpr int32_t neighbour_count = 80;
  std::vector<float> similarities(neighbours.users());
  auto score = [&, similarities, overlaps = Overlaps(neighbours),
                scales = inverse_norms(neighbours)](Range users, std::span<float> scores) mutable {
    // The user's own norm would scale every score alike.
    std::ranges::transform(overlaps.with(training.row(users.begin)), scales, similarities.begin(),
                           std::multiplies<float>());
    if (&neighbours == &training) similarities[users.begin] = 0;
    std::ranges::fill(scores, 0.0F);
    for (const int32_t neighbour : best_scores(similarities, neighbour_count, 0)) {
      const float similarity = similarities[neighbour];
      for (const int32_t item : neighbours.row(neighbour)) scores[item] += similarity;
    }
  };
  return ranked_by(std::move(score), training, neighbours, 1);
}

// No similarity is stored: weight flows from a user's items to all who have them, and on to their
// items.
Recommender train_item_knn(const Interactions& training, uint64_t /*seed*/) {
  const Interactions columns = transposed(training);
  std::vector<Weights> at_items(training.item_count);
  std::vector<Weights> at_users(training.users());
  auto score = [=, &training, scales = inverse_norms(columns)](Range users,
                                                               std::span<float> scores) mutable {
    std::ranges::fill(at_items, Weights{});
    for (int64_t lane = 0; lane < users.size(); ++lane) {
      for (const int32_t item : training.row(users.begin + lane))
        at_items[item][lane] = scales[item];
    }
    for (int64_t user = 0; user < training.users(); ++user) {
      const float share = 1 / std::max(1.0F, 1.0F * training.degree(user));
      at_users[user] = sum_over(training.row(user), at_items);
      for (float& weight : at_users[user]) weight *= share;
    }
    for (int32_t item = 0; item < training.item_count; ++item) {
      const Weights sum = sum_over(columns.row(item), at_users);
      for (int64_t lane = 0; lane < users.size(); ++lane) {
        scores[lane * training.item_count + item] = sum[lane] * scales[item];
      }
    }
  };
  return ranked_by(std::move(score), training, training, item_knn_batch);
}

}  // namespace ratesynth::recommend
