#pragma once

#include <Eigen/Core>
#include <span>

#include "private_fit/sums.hpp"
#include "ratesynth/methods/factor_model.hpp"

namespace ratesynth::private_fit {

using methods::factors::usual_factors;
using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The leading factors, by subspace iteration on noisy sums. A round sums, for each probed item,
/// the places that its users have in a basis, and the sums give the next basis. Successive bases
/// stay aligned, so the rounds' mean has the noise of their whole budget.
class Subspace {
 public:
  /// `popularity` is each item's sum of 1 / sqrt(degree) over its users. `sigma` is the noise that
  /// all rounds will leave.
  Subspace(std::span<const double> popularity, int32_t factors, double sigma, uint64_t seed,
           const NodeTables& node);

  /// The items that are popular enough to measure, rising. The sums have a row for each.
  const std::vector<int32_t>& probed_items() const { return items_; }
  int32_t rows() const { return static_cast<int32_t>(items_.size()); }
  int32_t factors() const { return factors_; }

  /// Sets a user's rows and weights, at length 1.
  void weigh(std::span<const int32_t> items, Contribution& part) const;
  /// Sets the columns of weighed rows to their place in the latest basis, at length 1.
  void place(Contribution& part) const;
  /// Takes in the sum of those over the real users, and moves on to the next basis.
  void absorb(const NoisySums& round, const NodeTables& node);

  // After the last round, and only where the node leads. Factors are those of `axes`, the strongest
  // first.

  /// What the mean of the rounds would have got from weighed rows.
  Eigen::RowVectorXd mean_place(const Contribution& part) const;
  const RowMatrix& axes() const { return axes_; }
  /// How many stand above the noise.
  int32_t clear_factors() const { return clear_factors_; }
  /// Each row's expected sum of weights, its sum of places less the average user's, and the share
  /// of that which is not noise.
  const Eigen::VectorXd& mass() const { return mass_; }
  const RowMatrix& signal() const { return signal_; }
  const RowMatrix& reliability() const { return reliability_; }

 private:
  using Place = Eigen::Matrix<float, 1, usual_factors>;
  /// A `Place` for each row.
  using Basis = LookupTable<float>;

  static Place place_in(const Basis& basis, std::span<const int32_t> rows);
  Basis basis_near(RowMatrix vectors) const;
  void find_axes(double noise_variance);

  int32_t factors_;
  std::vector<int32_t> items_;
  LookupTable<int32_t> row_of_item_;
  Eigen::VectorXd popularity_;
  Eigen::VectorXd weights_;
  Eigen::VectorXd mass_;

  std::vector<Basis> bases_;
  /// Of each round's noise, and their sum. They weigh the rounds.
  std::vector<double> precisions_;
  double precision_ = 0;
  RowMatrix weighted_sums_;

  RowMatrix axes_;
  int32_t clear_factors_ = 0;
  RowMatrix signal_;
  RowMatrix reliability_;
};

/// Sums of places less what the average user would give at each row's `mass`.
RowMatrix centred(const RowMatrix& sums, const Eigen::VectorXd& mass);

/// Those at or above `least`, rising; but the highest `fewest` at least, and `most` at most.
std::vector<int32_t> most_popular(std::span<const double> popularity, double least, int64_t fewest,
                                  int64_t most);

}  // namespace ratesynth::private_fit
