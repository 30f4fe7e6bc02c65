#include "ratesynth/recommend/rating_predictor.hpp"

#include <cmath>

#include "ratesynth/core/random.hpp"

namespace ratesynth::recommend {
namespace {

/// Of a user or an item.
struct BiasedFactors {
  float bias = 0;
  std::array<float, 10> factors{};
};

float standard_score(const BiasedFactors& user, const BiasedFactors& item) {
  return std::inner_product(user.factors.begin(), user.factors.end(), item.factors.begin(),
                            user.bias + item.bias);
}

void descend_towards(float score, BiasedFactors& user, BiasedFactors& item) {
  constexpr float rate = 0.01F;
  constexpr float decay = 0.1F;
  // A rare huge play count would otherwise make the descent diverge.
  const float error = std::clamp(score - standard_score(user, item), -4.0F, 4.0F);
  const auto stepped = [&](float value, float slope) {
    return value + rate * (error * slope - decay * value);
  };
  user.bias = stepped(user.bias, 1);
  item.bias = stepped(item.bias, 1);
  for (size_t place = 0; place < user.factors.size(); ++place) {
    const float before = user.factors[place];
    user.factors[place] = stepped(before, item.factors[place]);
    item.factors[place] = stepped(item.factors[place], before);
  }
}

}  // namespace

RatingPredictor train_user_mean(const KnownRatings& known) {
  return [&known](int64_t user, int32_t) { return mean_of(known.given.row_values(user)); };
}

RatingPredictor train_item_mean(const KnownRatings& known) {
  const Interactions columns = transposed(known.all());
  std::vector<double> means(columns.users(), mean_of(columns.values));
  for (int64_t item = 0; item < columns.users(); ++item) {
    if (columns.degree(item) > 0) means[item] = mean_of(columns.row_values(item));
  }
  return [means](int64_t, int32_t item) { return means[item]; };
}

// It learns standard scores, so that one learning rate suits stars and play counts alike.
RatingPredictor train_biased_mf(const KnownRatings& known, uint64_t seed) {
  constexpr int epochs = 20;
  const Interactions rows = known.all();
  const double mean = mean_of(rows.values);
  double squares = 0;
  for (const float rating : rows.values) squares += (rating - mean) * (rating - mean);
  const double deviation = std::sqrt(squares / static_cast<double>(rows.size()));

  RandomStream random(seed, Purpose("biased mf"), 0);
  std::vector<BiasedFactors> users(rows.users());
  std::vector<BiasedFactors> items(rows.item_count);
  std::vector<std::tuple<int32_t, int32_t, float>> examples;
  for (int32_t user = 0; user < rows.users() && deviation > 0; ++user) {
    for (float& factor : users[user].factors) factor = static_cast<float>(0.1 * random.normal());
    for (int64_t entry = rows.offsets[user]; entry < rows.offsets[user + 1]; ++entry) {
      examples.emplace_back(user, rows.items[entry], (rows.values[entry] - mean) / deviation);
    }
  }
  random.shuffle(std::span(examples));
  for (int epoch = 0; epoch < epochs; ++epoch) {
    for (const auto& [user, item, score] : examples)
      descend_towards(score, users[user], items[item]);
  }
  return [=, range = std::ranges::minmax(rows.values)](int64_t user, int32_t item) {
    const double rating = mean + deviation * standard_score(users[user], items[item]);
    return std::clamp<double>(rating, range.min, range.max);
  };
}

}  // namespace ratesynth::recommend
