#include "recommend/scoring.hpp"

#include <limits>

#include "ratesynth/recommend/item_counts.hpp"

namespace ratesynth::recommend {

std::vector<int32_t> best_scores(std::span<const float> scores, int32_t count, float floor) {
  std::vector<int32_t> best;
  if (count <= 0) return best;
  const auto better = [&](int32_t a, int32_t b) {
    return scores[a] != scores[b] ? scores[a] > scores[b] : a < b;
  };
  const auto keep_best = [&] {
    std::nth_element(best.begin(), best.begin() + count - 1, best.end(), better);
    best.resize(count);
    floor = scores[best.back()];
  };
  // Most blocks hold nothing above the floor, and counting that is vectorised.
  constexpr int64_t block = 32;
  for (int64_t begin = 0; begin < std::ssize(scores); begin += block) {
    const int64_t end = std::min(begin + block, std::ssize(scores));
    int32_t above = 0;
    for (int64_t index = begin; index < end; ++index) above += scores[index] > floor ? 1 : 0;
    for (auto index = static_cast<int32_t>(begin); above > 0; ++index) {
      if (scores[index] > floor) {
        best.push_back(index);
        --above;
      }
    }
    if (std::ssize(best) >= 2 * int64_t{count}) keep_best();
  }
  if (std::ssize(best) > count) keep_best();
  std::sort(best.begin(), best.end(), better);
  return best;
}

Recommender ranked_by(Scorer score, const Interactions& training, const Interactions& learnt_from,
                      int64_t batch_users) {
  const std::vector<int32_t> popularity = popularity_of(learnt_from);
  std::vector<int32_t> unknown;
  for (int32_t item = 0; item < training.item_count; ++item) {
    if (item >= learnt_from.item_count || popularity[item] == 0) unknown.push_back(item);
  }
  return [=, &training, score = std::move(score), batch = Range(), scores = std::vector<float>()](
             int64_t user, int32_t count) mutable {
    constexpr float never = -std::numeric_limits<float>::infinity();
    const int64_t items = training.item_count;
    if (!batch.contains(user)) {
      batch = {user, std::min(user + batch_users, training.users())};
      scores.resize(batch.size() * items);
      score(batch, scores);
    }
    const auto own = std::span(scores).subspan((user - batch.begin) * items, items);
    for (const int32_t item : unknown) own[item] = never;
    for (const int32_t item : training.row(user)) own[item] = never;
    return best_scores(own, count, never);
  };
}

}  // namespace ratesynth::recommend
