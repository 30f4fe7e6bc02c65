#include "ratesynth/evaluate/top_n.hpp"

#include <numbers>

#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/evaluate/splits.hpp"

namespace ratesynth::evaluate {

namespace {

Split top_n_split(const Interactions& rows, uint64_t seed) {
  return with_bounded_test(split_interactions(without_unused_items({rows}).rows, seed), seed);
}

}  // namespace

TopNScores score_list(std::span<const int32_t> list, std::span<const int32_t> relevant) {
  double hits = 0;
  double gain = 0;
  double best_gain = 0;
  double full_gain = 0;
  for (int32_t place = 0; place < list_length; ++place) {
    const double discount = std::numbers::ln2 / portable_log(place + 2);
    full_gain += discount;
    if (place < std::ssize(relevant)) best_gain += discount;
    if (place < std::ssize(list) &&
        std::binary_search(relevant.begin(), relevant.end(), list[place])) {
      ++hits;
      gain += discount;
    }
  }
  return {hits / list_length, hits / static_cast<double>(relevant.size()), gain / best_gain,
          gain / full_gain};
}

TopNScores score_recommender(recommend::Recommender& recommender, const Interactions& test) {
  TopNScores sum;
  double users = 0;
  for (int64_t user = 0; user < test.users(); ++user) {
    if (test.degree(user) == 0) continue;
    const TopNScores scores = score_list(recommender.recommend(user, list_length), test.row(user));
    sum.precision += scores.precision;
    sum.recall += scores.recall;
    sum.ndcg += scores.ndcg;
    sum.ndcg_reclab += scores.ndcg_reclab;
    ++users;
  }
  if (users == 0) return sum;
  return {sum.precision / users, sum.recall / users, sum.ndcg / users, sum.ndcg_reclab / users};
}

AllTopNScores run_top_n(const Interactions& rows, uint64_t seed) {
  const Split split = top_n_split(rows, seed);
  AllTopNScores scores;
  for (size_t index = 0; index < scores.size(); ++index) {
    const auto recommender =
        recommend::train(recommend::all_algorithms[index], split.training, seed);
    scores[index] = score_recommender(*recommender, split.test);
  }
  return scores;
}

FactorSweep run_factor_sweep(const Interactions& rows, uint64_t seed) {
  const Split split = top_n_split(rows, seed);
  FactorSweep scores;
  for (size_t index = 0; index < scores.size(); ++index) {
    const auto wrmf = recommend::train_sized_wrmf(split.training, swept_factors[index], seed);
    scores[index] = score_recommender(*wrmf, split.test);
  }
  return scores;
}

}  // namespace ratesynth::evaluate
