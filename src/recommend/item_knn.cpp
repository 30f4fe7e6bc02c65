#include <cmath>

#include "recommend/scoring.hpp"

namespace ratesynth::recommend {
namespace {

/// An item's score is the sum of its similarities to the user's items. A similarity is the shared
/// users, each weighted by 1 / degree, over the root of the two items' counts. No neighbour is cut
/// and none is stored: weight flows from a user's items to all who have them, and on to their
/// items.
class ItemKnn final : public ScoringRecommender {
 public:
  explicit ItemKnn(const Interactions& rows)
      : ScoringRecommender(rows, rows, batch_users),
        columns_(transposed(rows)),
        at_items_(rows.item_count),
        at_users_(rows.users()) {
    for (int32_t item = 0; item < rows.item_count; ++item) {
      inverse_roots_.push_back(1 / std::sqrt(std::max(1.0F, 1.0F * columns_.degree(item))));
    }
  }

 private:
  static constexpr int64_t batch_users = 16;
  /// One for each user of the batch.
  using Weights = std::array<float, batch_users>;

  static Weights sum_over(std::span<const int32_t> places, const std::vector<Weights>& weights) {
    Weights sum{};
    for (const int32_t place : places) {
      // Unrolled, the loop over places is vectorised instead, with a shuffle for every load.
#pragma GCC unroll 4
      for (int64_t lane = 0; lane < batch_users; ++lane) sum[lane] += weights[place][lane];
    }
    return sum;
  }

  void score(Range users, std::span<float> scores) override {
    const Interactions& rows = training();
    std::ranges::fill(at_items_, Weights{});
    for (int64_t lane = 0; lane < users.size(); ++lane) {
      for (const int32_t item : rows.row(users.begin + lane)) {
        at_items_[item][lane] = inverse_roots_[item];
      }
    }
    for (int64_t user = 0; user < rows.users(); ++user) {
      const float share = 1 / std::max(1.0F, 1.0F * rows.degree(user));
      at_users_[user] = sum_over(rows.row(user), at_items_);
      for (float& weight : at_users_[user]) weight *= share;
    }
    for (int32_t item = 0; item < rows.item_count; ++item) {
      const Weights sum = sum_over(columns_.row(item), at_users_);
      for (int64_t lane = 0; lane < users.size(); ++lane) {
        scores[lane * rows.item_count + item] = sum[lane] * inverse_roots_[item];
      }
    }
  }

  Interactions columns_;
  std::vector<float> inverse_roots_;
  std::vector<Weights> at_items_;
  std::vector<Weights> at_users_;
};

}  // namespace

std::unique_ptr<Recommender> train_item_knn(const Interactions& training) {
  return std::make_unique<ItemKnn>(training);
}

}  // namespace ratesynth::recommend
