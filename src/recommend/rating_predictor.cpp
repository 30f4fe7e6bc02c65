#include "ratesynth/recommend/rating_predictor.hpp"

#include <cmath>
#include <numeric>

#include "ratesynth/core/random.hpp"

namespace ratesynth::recommend {
namespace {

/// The active users first, so that they keep their numbers.
Interactions all_known(const KnownRatings& known) {
  Interactions rows = known.given;
  rows.add_rows(known.training, {0, known.training.users()});
  return rows;
}

class UserMean final : public RatingPredictor {
 public:
  explicit UserMean(const KnownRatings& known) : given_(known.given) {}
  double predict(int64_t user, int32_t /*item*/) override {
    return mean_of(given_.row_values(user));
  }

 private:
  const Interactions& given_;
};

class ItemMean final : public RatingPredictor {
 public:
  explicit ItemMean(const KnownRatings& known) {
    const Interactions columns = transposed(all_known(known));
    means_.assign(columns.users(), mean_of(columns.values));
    for (int64_t item = 0; item < columns.users(); ++item) {
      if (columns.degree(item) > 0) means_[item] = mean_of(columns.row_values(item));
    }
  }
  double predict(int64_t /*user*/, int32_t item) override { return means_[item]; }

 private:
  std::vector<double> means_;
};

/// It learns standard scores, so that one learning rate suits stars and play counts alike.
class BiasedMf final : public RatingPredictor {
 public:
  BiasedMf(const KnownRatings& known, uint64_t seed) : range_(known) {
    const Interactions rows = all_known(known);
    mean_ = mean_of(rows.values);
    double squares = 0;
    for (const float rating : rows.values) squares += (rating - mean_) * (rating - mean_);
    deviation_ = std::sqrt(squares / static_cast<double>(rows.size()));

    RandomStream random(seed, Purpose("biased mf"), 0);
    users_.resize(rows.users());
    items_.resize(rows.item_count);
    for (Side& user : users_) {
      for (float& factor : user.factors) factor = static_cast<float>(0.1 * random.normal());
    }
    if (deviation_ == 0) return;

    std::vector<Example> examples;
    for (int32_t user = 0; user < rows.users(); ++user) {
      for (int64_t entry = rows.offsets[user]; entry < rows.offsets[user + 1]; ++entry) {
        const auto score = static_cast<float>((rows.values[entry] - mean_) / deviation_);
        examples.push_back({user, rows.items[entry], score});
      }
    }
    random.shuffle(std::span(examples));
    for (int epoch = 0; epoch < epochs; ++epoch) {
      for (const Example& example : examples) learn(example);
    }
  }

  double predict(int64_t user, int32_t item) override {
    return range_.clamp(mean_ + deviation_ * standard_score(users_[user], items_[item]));
  }

 private:
  static constexpr int epochs = 20;
  static constexpr float rate = 0.01F;
  static constexpr float regularization = 0.1F;
  /// A rare huge play count would otherwise make the descent diverge.
  static constexpr float largest_error = 4;

  struct Side {
    float bias = 0;
    std::array<float, 10> factors{};
  };
  struct Example {
    int32_t user;
    int32_t item;
    float score;
  };

  static float standard_score(const Side& user, const Side& item) {
    return std::inner_product(user.factors.begin(), user.factors.end(), item.factors.begin(),
                              user.bias + item.bias);
  }

  void learn(const Example& example) {
    Side& user = users_[example.user];
    Side& item = items_[example.item];
    const float error =
        std::clamp(example.score - standard_score(user, item), -largest_error, largest_error);
    const auto stepped = [&](float value, float slope) {
      return value + rate * (error * slope - regularization * value);
    };
    user.bias = stepped(user.bias, 1);
    item.bias = stepped(item.bias, 1);
    for (size_t place = 0; place < user.factors.size(); ++place) {
      const float before = user.factors[place];
      user.factors[place] = stepped(before, item.factors[place]);
      item.factors[place] = stepped(item.factors[place], before);
    }
  }

  RatingRange range_;
  double mean_ = 0;
  double deviation_ = 0;
  std::vector<Side> users_;
  std::vector<Side> items_;
};

}  // namespace

std::unique_ptr<RatingPredictor> train_user_mean(const KnownRatings& known) {
  return std::make_unique<UserMean>(known);
}

std::unique_ptr<RatingPredictor> train_item_mean(const KnownRatings& known) {
  return std::make_unique<ItemMean>(known);
}

std::unique_ptr<RatingPredictor> train_biased_mf(const KnownRatings& known, uint64_t seed) {
  return std::make_unique<BiasedMf>(known, seed);
}

double mean_of(std::span<const float> ratings) {
  return std::accumulate(ratings.begin(), ratings.end(), 0.0) / static_cast<double>(ratings.size());
}

RatingRange::RatingRange(const KnownRatings& known)
    : lowest(
          std::min(std::ranges::min(known.training.values), std::ranges::min(known.given.values))),
      highest(std::max(std::ranges::max(known.training.values),
                       std::ranges::max(known.given.values))) {}

double RatingRange::clamp(double rating) const { return std::clamp(rating, lowest, highest); }

}  // namespace ratesynth::recommend
