#include <map>

#include "recommend/scoring.hpp"

namespace ratesynth::recommend {

NextItem train_next_item(const Events& training, bool offers_repeats) {
  // 6 / step: whole numbers, so that equal scores tie exactly.
  static constexpr std::array<float, 3> step_weights{6, 3, 2};
  const size_t items = training.items.empty() ? 0 : std::ranges::max(training.items) + 1;
  std::vector<std::map<int32_t, float>> counts(items);
  for (int64_t user = 0; user < training.users(); ++user) {
    const auto history = training.items_of(user);
    for (size_t place = 0; place < history.size(); ++place) {
      for (size_t step = 1; step <= std::min(step_weights.size(), place); ++step)
        counts[history[place - step]][history[place]] += step_weights[step - 1];
    }
  }
  std::vector<std::vector<std::pair<int32_t, float>>> followers(items);
  for (size_t item = 0; item < items; ++item)
    followers[item].assign(counts[item].begin(), counts[item].end());

  return [=, scores = std::vector<float>(items)](std::span<const int32_t> history,
                                                 int32_t count) mutable {
    std::ranges::fill(scores, 0.0F);
    for (size_t step = 1; step <= std::min(step_weights.size(), history.size()); ++step) {
      const size_t source = history[history.size() - step];
      if (source >= items) continue;
      for (const auto& [item, weight] : followers[source])
        scores[item] += step_weights[step - 1] * weight;
    }
    for (const size_t item : history) {
      if (!offers_repeats && item < items) scores[item] = 0;
    }
    return best_scores(scores, count, 0);
  };
}

}  // namespace ratesynth::recommend
