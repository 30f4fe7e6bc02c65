#include "private_fit/estimate/subspace.hpp"

#include <Eigen/Eigenvalues>
#include <numeric>

#include "private_fit/constants.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/core/random.hpp"

namespace ratesynth::private_fit {

std::vector<int32_t> most_popular(std::span<const double> popularity, double least, int64_t fewest,
                                  int64_t most) {
  const int64_t passing =
      std::ranges::count_if(popularity, [&](double own) { return own >= least; });
  const int64_t wanted = std::min(std::clamp(passing, fewest, most), std::ssize(popularity));
  std::vector<int32_t> items;
  double bar = passing >= wanted ? least : std::numeric_limits<double>::lowest();
  const auto keep_highest = [&] {
    if (std::ssize(items) <= wanted) return;
    std::ranges::nth_element(items, items.begin() + wanted, {},
                             [&](int32_t item) { return std::pair(-popularity[item], item); });
    bar = popularity[items[wanted]];
    items.resize(wanted);
  };
  for (int32_t item = 0; item < std::ssize(popularity); ++item) {
    if (popularity[item] >= bar) items.push_back(item);
    if (std::ssize(items) > 2 * wanted) keep_highest();
  }
  keep_highest();
  std::ranges::sort(items);
  return items;
}

RowMatrix centred(const RowMatrix& sums, const Eigen::VectorXd& mass) {
  const Eigen::RowVectorXd average = mass.transpose() * sums / std::max(mass.squaredNorm(), 1e-12);
  return sums - mass * average;
}

Subspace::Subspace(std::span<const double> popularity, int32_t factors, double sigma, uint64_t seed,
                   const NodeTables& node)
    : factors_(factors),
      items_(most_popular(popularity, least_probed_popularity * sigma, least_seed_items,
                          most_probed_items)),
      row_of_item_(node.tabulate(std::ssize(popularity), [](int64_t) { return -1; })),
      popularity_(rows()),
      weighted_sums_(RowMatrix::Zero(node.leads() ? rows() : 0, factors)) {
  node.split(rows(), [&](int64_t row) { row_of_item_[items_[row]] = static_cast<int32_t>(row); });
  for (int32_t row = 0; row < rows(); ++row) popularity_[row] = popularity[items_[row]];
  // A user's length of 1 goes mostly to the items whose sums can rise above the noise.
  const double half_vote = half_vote_popularity * sigma;
  weights_ = popularity_.unaryExpr(
      [&](double own) { return own / std::sqrt(own * own + half_vote * half_vote); });
  mass_ = popularity_.cwiseProduct(weights_);
  mass_ *=
      std::sqrt(std::accumulate(popularity.begin(), popularity.end(), 0.0) / mass_.dot(weights_));

  bases_.push_back(node.build([&] {
    RandomStream random(seed, Purpose("private basis"), 0);
    RowMatrix first = RowMatrix::Zero(rows(), factors);
    for (const int32_t row :
         most_popular({popularity_.data(), items_.size()}, seed_popularity * sigma,
                      least_seed_items, most_probed_items)) {
      for (double& entry : first.row(row)) entry = random.normal();
    }
    // Users always differ in how popular their items are.
    first.col(0) = popularity_.unaryExpr([&](double own) { return portable_log(own + 3 * sigma); });
    return basis_near(std::move(first));
  }));
}

void Subspace::weigh(std::span<const int32_t> items, Contribution& part) const {
  double squares = 0;
  for (const int32_t item : items) {
    const int32_t row = row_of_item_[item];
    if (row < 0) continue;
    part.add(row, static_cast<float>(weights_[row]));
    squares += weights_[row] * weights_[row];
  }
  const auto length = static_cast<float>(std::sqrt(squares));
  for (float& weight : part.weights) weight /= length;
}

Subspace::Place Subspace::place_in(const Basis& basis, std::span<const int32_t> rows) {
  Place sum = Place::Zero();
  for (const int32_t row : rows) sum += Place::Map(&basis[row * usual_factors]);
  return sum.normalized();
}

void Subspace::place(Contribution& part) const {
  const Place own = place_in(bases_.back(), part.rows);
  part.columns.assign(own.data(), own.data() + factors_);
}

Eigen::RowVectorXd Subspace::mean_place(const Contribution& part) const {
  Place sum = Place::Zero();
  for (size_t round = 0; round < precisions_.size(); ++round) {
    sum += static_cast<float>(precisions_[round] / precision_) * place_in(bases_[round], part.rows);
  }
  return sum.head(factors_).cast<double>() * axes_;
}

void Subspace::absorb(const NoisySums& round, const NodeTables& node) {
  precisions_.push_back(1 / (round.sigma * round.sigma));
  precision_ += precisions_.back();
  bases_.push_back(node.build([&] {
    weighted_sums_ +=
        precisions_.back() * Eigen::Map<const RowMatrix>(round.values.data(), rows(), factors_);
    find_axes(1 / precision_);
    const RowMatrix shrunk = mass_.cwiseInverse().asDiagonal() * signal_.cwiseProduct(reliability_);
    const RowMatrix back = axes_.transpose();
    return basis_near(shrunk * back);
  }));
}

/// Fits a Gaussian prior to the rows' mean places.
void Subspace::find_axes(double noise_variance) {
  const RowMatrix sums = centred(weighted_sums_ / precision_, mass_);
  // A row counts by the inverse of the variance of its mean's square.
  const Eigen::ArrayXd squares = mass_.array().square();
  const Eigen::VectorXd votes = squares / (squares + half_measured * noise_variance).square();
  const double unit = votes.dot(mass_.cwiseAbs2());
  const RowMatrix voted = votes.asDiagonal() * sums;
  const Eigen::SelfAdjointEigenSolver<RowMatrix> solver(RowMatrix(voted.transpose() * sums));
  axes_ = solver.eigenvectors().rowwise().reverse();
  const Eigen::ArrayXd excess =
      solver.eigenvalues().reverse().array() - noise_variance * votes.sum();
  // The largest that noise alone would give.
  const double edge = noise_variance *
                      (2 * std::sqrt(factors_ * votes.squaredNorm()) + factors_ * votes.maxCoeff());
  clear_factors_ =
      excess[0] > edge ? static_cast<int32_t>((excess > weak_factor_share * edge).count()) : 0;

  signal_ = sums * axes_;
  // A direction that is lost in the noise so far keeps a chance to emerge.
  const Eigen::RowVectorXd variances = (excess.max(edge / 2) / unit).transpose();
  const RowMatrix power = mass_.cwiseAbs2() * variances;
  reliability_ = power.array() / (power.array() + noise_variance);
}

/// Puts the average user at zero, and takes the nearest basis that is orthonormal under popularity.
Subspace::Basis Subspace::basis_near(RowMatrix vectors) const {
  const Eigen::RowVectorXd average = popularity_.transpose() * vectors / popularity_.sum();
  vectors.rowwise() -= average;
  const RowMatrix weighted = popularity_.asDiagonal() * vectors;
  const Eigen::SelfAdjointEigenSolver<RowMatrix> solver(RowMatrix(weighted.transpose() * vectors));
  // A direction that has all but vanished is not blown up again.
  const double least = 1e-6 * solver.eigenvalues().maxCoeff() + 1e-30;
  const RowMatrix scaled =
      solver.eigenvalues().cwiseMax(least).cwiseSqrt().cwiseInverse().asDiagonal() *
      solver.eigenvectors().transpose();
  const RowMatrix inverse_root = RowMatrix(solver.eigenvectors()) * scaled;
  Basis basis(rows() * usual_factors);
  Eigen::Matrix<float, Eigen::Dynamic, usual_factors, Eigen::RowMajor>::Map(basis.data(), rows(),
                                                                            usual_factors)
      .leftCols(factors_) = RowMatrix(vectors * inverse_root).cast<float>();
  return basis;
}

}  // namespace ratesynth::private_fit
