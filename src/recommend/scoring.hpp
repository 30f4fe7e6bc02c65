#pragma once

#include "ratesynth/recommend/recommender.hpp"

namespace ratesynth::recommend {

/// The indices of the `count` highest scores above `floor`, best first and ties by lowest index.
std::vector<int32_t> best_scores(std::span<const float> scores, int32_t count, float floor);

/// Sets the score of every item, for one user after another; higher is better.
using Scorer = std::function<void(Range users, std::span<float> scores)>;

/// Offers the items of `learnt_from` by their scores, which it asks for `batch_users` at a time.
Recommender ranked_by(Scorer score, const Interactions& training, const Interactions& learnt_from,
                      int64_t batch_users);

}  // namespace ratesynth::recommend
