#pragma once

#include "ratesynth/recommend/recommender.hpp"

namespace ratesynth::recommend {

/// The indices of the `count` highest scores above `floor`, best first and ties by lowest index.
std::vector<int32_t> best_scores(std::span<const float> scores, int32_t count, float floor);

/// A recommender that gives every item a score, for a batch of users at a time.
class ScoringRecommender : public Recommender {
 public:
  std::vector<int32_t> recommend(int64_t user, int32_t count) final;

 protected:
  ScoringRecommender(const Interactions& training, const Interactions& learnt_from,
                     int64_t batch_users);

  /// Sets the score of every item, for one user after another; higher is better.
  virtual void score(Range users, std::span<float> scores) = 0;
  const Interactions& training() const { return training_; }

 private:
  const Interactions& training_;
  std::vector<int32_t> unknown_items_;
  int64_t batch_users_;
  Range scored_;
  std::vector<float> scores_;
};

std::unique_ptr<Recommender> train_item_knn(const Interactions& training);
/// Bayesian personalised ranking (Rendle et al. 2009), by stochastic gradient descent.
std::unique_ptr<Recommender> train_bprmf(const Interactions& training, uint64_t seed);
/// Weighted regularised factorization (Hu, Koren and Volinsky 2008), by alternating least squares.
std::unique_ptr<Recommender> train_wrmf(const Interactions& training, uint64_t seed);

}  // namespace ratesynth::recommend
