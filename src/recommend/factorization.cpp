#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/core/random.hpp"
#include "ratesynth/recommend/item_counts.hpp"
#include "recommend/scoring.hpp"

namespace ratesynth::recommend {
namespace {

constexpr int factor_count = 10;
/// Whole vector registers. BPRMF keeps its item bias in the first spare place.
constexpr int padded_count = 12;
constexpr int bias_place = factor_count;

using Factor = Eigen::Matrix<float, padded_count, 1>;
/// One in each column.
using Factors = Eigen::Matrix<float, padded_count, Eigen::Dynamic>;

/// With zeros in the rows past `factors`.
Eigen::MatrixXf initial_factors(int64_t rows, int64_t factors, int64_t count,
                                RandomStream& random) {
  Eigen::MatrixXf columns = Eigen::MatrixXf::Zero(rows, count);
  for (float& value : columns.topRows(factors).reshaped())
    value = static_cast<float>(0.1 * random.normal());
  return columns;
}

/// Scores an item by its dot product with the user. Each of them is a column.
Recommender by_dot_product(const Interactions& rows, Eigen::MatrixXf users,
                           const Eigen::MatrixXf& items) {
  constexpr int64_t batch_users = 32;
  auto score = [users = std::move(users), item_rows = Eigen::MatrixXf(items.transpose())](
                   Range batch, std::span<float> scores) {
    Eigen::Map<Eigen::MatrixXf>(scores.data(), item_rows.rows(), batch.size()).noalias() =
        item_rows * users.middleCols(batch.begin, batch.size());
  };
  return ranked_by(std::move(score), rows, rows, batch_users);
}

/// 1 / (1 + e^x) from a table, to within 0.001: far finer than the noise of a gradient step.
auto tabled_sigmoid() {
  static constexpr float reach = 12;
  static constexpr float steps_a_unit = 128;
  std::vector<float> table;
  for (int step = 0; step <= 2 * reach * steps_a_unit; ++step)
    table.push_back(
        static_cast<float>(1 / (1 + portable_exp((step + 0.5) / steps_a_unit - reach))));
  return [table](float x) {
    return table[static_cast<int>((std::clamp(x, -reach, reach) + reach) * steps_a_unit)];
  };
}

struct Triple {
  int32_t user;
  int32_t positive;
  int32_t negative;
};

/// Draws one of the `users` uniformly, then an item they have and one they do not. As in
/// MyMediaLite, the latter is any of the catalogue, even one that nobody has.
void draw_triples(const Interactions& rows, std::span<const int32_t> users, RandomStream& random,
                  std::span<Triple> batch) {
  // The first loop has no branch, so its cache misses overlap.
  for (auto& [user, positive, negative] : batch) {
    user = users[random.below(std::ssize(users))];
    positive = rows.row(user)[random.below(rows.degree(user))];
    negative = static_cast<int32_t>(random.below(rows.item_count));
  }
  for (auto& [user, positive, negative] : batch) {
    while (has_item(rows, user, negative))
      negative = static_cast<int32_t>(random.below(rows.item_count));
  }
}

/// A step towards the best `solved` factors for the `fixed` ones, without the cost of factors^3 for
/// each row. Every row's matrix lies between the shared one and 1 + surplus times that, so the
/// shared one's inverse serves them all, and a damped step takes off most of the error.
void approach_least_squares(const Interactions& rows, const Eigen::MatrixXf& fixed,
                            Eigen::MatrixXf& solved) {
  constexpr float step = 0.8F;
  constexpr double regularization = 0.015;
  // A positive has confidence 1 + surplus, and every other pair 1.
  constexpr double surplus = 1;
  Eigen::MatrixXf shared = regularization * Eigen::MatrixXf::Identity(fixed.rows(), fixed.rows());
  shared.selfadjointView<Eigen::Lower>().rankUpdate(fixed);
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Identity(fixed.rows(), fixed.rows());
  Eigen::MatrixXd(shared.cast<double>()).llt().solveInPlace(inverse);

  Eigen::MatrixXf pulls = Eigen::MatrixXf::Zero(solved.rows(), solved.cols());
  for (int64_t row = 0; row < rows.users(); ++row) {
    for (const int32_t other : rows.row(row)) {
      const float score = fixed.col(other).dot(solved.col(row));
      pulls.col(row) += static_cast<float>(1 + surplus - surplus * score) * fixed.col(other);
    }
  }
  solved *= 1 - step;
  solved.noalias() += Eigen::MatrixXf(step * inverse.cast<float>()) * pulls;
}

}  // namespace

Recommender train_bprmf(const Interactions& training, uint64_t seed) {
  constexpr int64_t epochs = 30;
  constexpr float rate = 0.05F;
  // Masks keep the user's 1 opposite the item bias fixed, and the bias free of regularization.
  Factor learnt = Factor::Zero();
  learnt.head<factor_count>().setOnes();
  const Factor decay = Factor::Ones() - rate * 0.0025F * learnt;
  const Factor negative_decay = Factor::Ones() - rate * 0.00025F * learnt;

  RandomStream random(seed, Purpose("bprmf"), 0);
  Factors users = initial_factors(padded_count, factor_count, training.users(), random);
  Factors items = initial_factors(padded_count, factor_count, training.item_count, random);
  users.row(bias_place).setOnes();

  std::vector<int32_t> choosers;
  for (int32_t user = 0; user < training.users(); ++user) {
    if (training.degree(user) > 0 && training.degree(user) < training.item_count)
      choosers.push_back(user);
  }
  const auto falling_sigmoid = tabled_sigmoid();
  std::vector<Triple> batch;
  for (int64_t left = choosers.empty() ? 0 : epochs * training.size(); left > 0;
       left -= std::ssize(batch)) {
    batch.resize(std::min<int64_t>(left, 256));
    draw_triples(training, choosers, random, batch);
    for (const Triple& triple : batch) {
      const Factor user = users.col(triple.user);
      auto positive = items.col(triple.positive);
      auto negative = items.col(triple.negative);
      const Factor difference = positive - negative;
      const float step = rate * falling_sigmoid(user.dot(difference));
      users.col(triple.user) = user.cwiseProduct(decay) + step * difference.cwiseProduct(learnt);
      positive = positive.cwiseProduct(decay) + step * user;
      negative = negative.cwiseProduct(negative_decay) - step * user;
    }
  }
  return by_dot_product(training, users, items);
}

Recommender train_wrmf(const Interactions& training, uint64_t seed) {
  return train_sized_wrmf(training, factor_count, seed, 4);
}

Recommender train_sized_wrmf(const Interactions& training, int32_t factors, uint64_t seed,
                             int steps) {
  RandomStream random(seed, Purpose("wrmf"), 0);
  Eigen::MatrixXf users = Eigen::MatrixXf::Zero(factors, training.users());
  Eigen::MatrixXf items = initial_factors(factors, factors, training.item_count, random);
  const Interactions columns = transposed(training);
  for (int sweep = 0; sweep < 15; ++sweep) {
    for (int step = 0; step < steps; ++step) approach_least_squares(training, items, users);
    for (int step = 0; step < steps; ++step) approach_least_squares(columns, users, items);
  }
  return by_dot_product(training, std::move(users), items);
}

}  // namespace ratesynth::recommend
