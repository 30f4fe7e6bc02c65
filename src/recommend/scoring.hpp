#pragma once

#include "ratesynth/recommend/recommender.hpp"

namespace ratesynth::recommend {

/// The indices of the `count` highest scores above `floor`, best first and ties by lowest index.
std::vector<int32_t> best_scores(std::span<const float> scores, int32_t count, float floor);

/// A recommender that gives every item a score.
class ScoringRecommender : public Recommender {
 public:
  std::vector<int32_t> recommend(int64_t user, int32_t count) final;

 protected:
  ScoringRecommender(const Interactions& training, const Interactions& learnt_from);

  /// Sets the score of every item; higher is better.
  virtual void score(int64_t user, std::span<float> scores) = 0;
  const Interactions& training() const { return training_; }

 private:
  const Interactions& training_;
  std::vector<int32_t> unknown_items_;
  std::vector<float> scores_;
};

/// Bayesian personalised ranking (Rendle et al. 2009), by stochastic gradient descent.
std::unique_ptr<Recommender> train_bprmf(const Interactions& training, uint64_t seed);
/// Weighted regularised factorization (Hu, Koren and Volinsky 2008), by alternating least squares.
std::unique_ptr<Recommender> train_wrmf(const Interactions& training, uint64_t seed);

}  // namespace ratesynth::recommend
