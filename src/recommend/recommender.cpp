#include "ratesynth/recommend/recommender.hpp"

#include <cmath>
#include <functional>

#include "ratesynth/core/random.hpp"
#include "ratesynth/recommend/item_counts.hpp"
#include "ratesynth/recommend/overlaps.hpp"
#include "recommend/scoring.hpp"

namespace ratesynth::recommend {
namespace {

class RandomItems final : public Recommender {
 public:
  RandomItems(const Interactions& rows, uint64_t seed)
      : rows_(rows), items_(items_in(rows)), seed_(seed) {}

  std::vector<int32_t> recommend(int64_t user, int32_t count) override {
    RandomStream random(seed_, Purpose("random recommender"), user);
    const int64_t length = std::min<int64_t>(count, std::ssize(items_) - rows_.degree(user));
    std::vector<int32_t> list;
    while (std::ssize(list) < length) {
      const int32_t item = items_[random.below(std::ssize(items_))];
      if (!has_item(rows_, user, item) && std::find(list.begin(), list.end(), item) == list.end()) {
        list.push_back(item);
      }
    }
    return list;
  }

 private:
  const Interactions& rows_;
  std::vector<int32_t> items_;
  uint64_t seed_;
};

class MostPopular final : public Recommender {
 public:
  explicit MostPopular(const Interactions& rows) : rows_(rows), items_(items_in(rows)) {
    const std::vector<int32_t> popularity = popularity_of(rows);
    std::stable_sort(items_.begin(), items_.end(),
                     [&](int32_t a, int32_t b) { return popularity[a] > popularity[b]; });
  }

  std::vector<int32_t> recommend(int64_t user, int32_t count) override {
    std::vector<int32_t> list;
    for (auto item = items_.begin(); item != items_.end() && std::ssize(list) < count; ++item) {
      if (!has_item(rows_, user, *item)) list.push_back(*item);
    }
    return list;
  }

 private:
  const Interactions& rows_;
  std::vector<int32_t> items_;
};

/// An item's score is the summed cosine of the nearest users who have it.
class UserKnn final : public ScoringRecommender {
 public:
  UserKnn(const Interactions& rows, const Interactions& neighbours)
      : ScoringRecommender(rows, neighbours, 1),
        neighbours_(neighbours),
        overlaps_(neighbours),
        inverse_norms_(neighbours.users()),
        similarities_(neighbours.users()) {
    for (int64_t user = 0; user < neighbours.users(); ++user) {
      inverse_norms_[user] = 1 / std::sqrt(std::max(1.0F, 1.0F * neighbours.degree(user)));
    }
  }

 private:
  static constexpr int32_t neighbour_count = 80;

  void score(Range users, std::span<float> scores) override {
    const int64_t user = users.begin;
    // The user's own norm would scale every score alike.
    const auto shared = overlaps_.with(training().row(user));
    std::transform(shared.begin(), shared.end(), inverse_norms_.begin(), similarities_.begin(),
                   std::multiplies<float>());
    if (&neighbours_ == &training()) similarities_[user] = 0;
    std::fill(scores.begin(), scores.end(), 0.0F);
    for (const int32_t neighbour : best_scores(similarities_, neighbour_count, 0)) {
      const float similarity = similarities_[neighbour];
      for (const int32_t item : neighbours_.row(neighbour)) scores[item] += similarity;
    }
  }

  const Interactions& neighbours_;
  Overlaps overlaps_;
  std::vector<float> inverse_norms_;
  std::vector<float> similarities_;
};

}  // namespace

std::string_view key_of(Algorithm algorithm) {
  constexpr std::array keys{"random", "popular", "userknn", "bprmf", "wrmf", "itemknn"};
  return keys[static_cast<size_t>(algorithm)];
}

std::string_view title_of(Algorithm algorithm) {
  constexpr std::array titles{"Random", "Most Popular", "User KNN", "BPRMF", "WRMF", "Item KNN"};
  return titles[static_cast<size_t>(algorithm)];
}

std::unique_ptr<Recommender> train(Algorithm algorithm, const Interactions& training,
                                   uint64_t seed) {
  switch (algorithm) {
    case Algorithm::random:
      return std::make_unique<RandomItems>(training, seed);
    case Algorithm::popular:
      return std::make_unique<MostPopular>(training);
    case Algorithm::userknn:
      return train_user_knn(training, training);
    case Algorithm::bprmf:
      return train_bprmf(training, seed);
    case Algorithm::itemknn:
      return train_item_knn(training);
    case Algorithm::wrmf:
      break;
  }
  return train_wrmf(training, seed);
}

std::unique_ptr<Recommender> train_user_knn(const Interactions& training,
                                            const Interactions& neighbours) {
  return std::make_unique<UserKnn>(training, neighbours);
}

}  // namespace ratesynth::recommend
