#include "ratesynth/evaluate/top_n.hpp"

#include <numbers>

#include "ratesynth/core/portable_math.hpp"

namespace ratesynth::evaluate {

TopNScores score_list(std::span<const int32_t> list, std::span<const int32_t> relevant) {
  double hits = 0;
  double gain = 0;
  double best_gain = 0;
  double full_gain = 0;
  for (int32_t place = 0; place < list_length; ++place) {
    const double discount = std::numbers::ln2 / portable_log(place + 2);
    full_gain += discount;
    if (place < std::ssize(relevant)) best_gain += discount;
    if (place < std::ssize(list) && std::ranges::binary_search(relevant, list[place])) {
      ++hits;
      gain += discount;
    }
  }
  return {hits / list_length, hits / static_cast<double>(relevant.size()), gain / best_gain,
          gain / full_gain};
}

TopNScores score_recommender(const recommend::Recommender& recommender, const Interactions& test) {
  TopNScores sum;
  double users = 0;
  for (int64_t user = 0; user < test.users(); ++user) {
    if (test.degree(user) == 0) continue;
    const TopNScores scores = score_list(recommender(user, list_length), test.row(user));
    sum.precision += scores.precision;
    sum.recall += scores.recall;
    sum.ndcg += scores.ndcg;
    sum.ndcg_reclab += scores.ndcg_reclab;
    ++users;
  }
  if (users == 0) return sum;
  return {sum.precision / users, sum.recall / users, sum.ndcg / users, sum.ndcg_reclab / users};
}

Split top_n_split(const Interactions& rows, uint64_t seed) {
  // Or one crawler's items would be trained and ranked for everybody.
  constexpr int64_t most_items_a_user = 10'000;
  Users users;
  users.rows.item_count = rows.item_count;
  users.rows.add_thinned_rows(rows, most_items_a_user);
  return with_bounded_test(split_interactions(without_unused_items(std::move(users)).rows, seed),
                           seed);
}

std::vector<TopNScores> run_top_n(std::span<const recommend::Algorithm> algorithms,
                                  const Split& split, uint64_t seed) {
  std::vector<TopNScores> scores(algorithms.size());
  for (size_t index = 0; index < scores.size(); ++index) {
    scores[index] = score_recommender(algorithms[index].train(split.training, seed), split.test);
  }
  return scores;
}

Figure transfer(const Halves& real, const Interactions& synthetic, uint64_t seed) {
  Split split = with_bounded_test(split_interactions(real.outsiders.rows, seed), seed);
  const auto precision_with = [&](const Interactions& neighbours) {
    split.training.item_count = std::max(real.outsiders.rows.item_count, neighbours.item_count);
    const auto recommender = recommend::train_user_knn_on(split.training, neighbours);
    return score_recommender(recommender, split.test).precision;
  };
  const double with_real = precision_with(real.members.rows);
  return with_real == 0 ? Figure() : precision_with(synthetic) / with_real;
}

}  // namespace ratesynth::evaluate
