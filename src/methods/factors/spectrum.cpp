#include "methods/factors/spectrum.hpp"

#include <cmath>
#include <numeric>

#include "methods/factors/cholesky.hpp"
#include "methods/factors/fit_kernels.hpp"
#include "methods/factors/tuning.hpp"
#include "ratesynth/core/fixed_point.hpp"
#include "ratesynth/core/random.hpp"

namespace ratesynth::methods::factors {
namespace {

/// With A the binary matrix, and R and C diagonal, iterates on R A C A' R.
class SubspaceIteration {
 public:
  SubspaceIteration(Collective& ranks, const Interactions& rows, const ItemUsers& item_users,
                    int32_t factor_count, uint64_t seed)
      : user_weights(rows.users()),
        item_weights(item_users.items.size()),
        basis(rows.users() * factor_count),
        ranks_(ranks),
        rows_(rows),
        item_users_(item_users),
        factor_count_(factor_count),
        total_users_(item_users.users.item_count) {
    const int64_t first_user = gather_offsets(ranks, rows.users())[ranks.rank()];
    for (int64_t user = 0; user < rows.users(); ++user) {
      RandomStream random(seed, Purpose("latent subspace"), first_user + user);
      for (int32_t factor = 0; factor < factor_count; ++factor) {
        basis[user * factor_count + factor] = static_cast<float>(2 * random.uniform() - 1);
      }
    }
  }

  /// Collective.
  void run(int32_t steps) {
    for (int32_t step = 0; step < steps; ++step) {
      basis = multiplied();
      orthogonalize();
    }
  }

  /// Collective.
  double sum_of_eigenvalues() const {
    using Sum = FixedPoint<24>;
    const std::vector<float> image = multiplied();
    int64_t sum = 0;
    for (size_t place = 0; place < basis.size(); ++place)
      sum += Sum::encode(image[place] * basis[place]);
    return Sum::decode(reduce(ranks_, sum)) / total_users_;
  }

  std::vector<float> user_weights;
  /// Of this rank's items.
  std::vector<float> item_weights;
  /// A row for each user. The columns are orthogonal, with a mean square of 1.
  std::vector<float> basis;

 private:
  void weigh(std::span<float> vectors, std::span<const float> weights) const {
    for (size_t row = 0; row * factor_count_ < vectors.size(); ++row) {
      const float weight = weights[row];
      for (float& entry : vectors.subspan(row * factor_count_, factor_count_)) entry *= weight;
    }
  }

  /// For each of the `rows`, the sum of its entries' `vectors`, times its weight.
  void sum_and_weigh(const Interactions& rows, const float* vectors, std::span<const float> weights,
                     float* sums) const {
    const std::span all(sums, rows.users() * factor_count_);
    for (int64_t row = 0; row < rows.users(); ++row)
      sum_rows(rows, row, vectors, all.subspan(row * factor_count_, factor_count_));
    weigh(all, weights);
  }

  std::vector<float> multiplied() const {
    std::vector<float> image = basis;
    weigh(image, user_weights);
    const LookupTable<float> of_users = gather_on_node(ranks_, image);
    const LookupTable<float> of_items =
        table_from_all<float>(ranks_, int64_t{rows_.item_count} * factor_count_, [&](float* sums) {
          sum_and_weigh(item_users_.users, of_users.data(), item_weights,
                        sums + item_users_.items.begin * factor_count_);
        });
    sum_and_weigh(rows_, of_items.data(), user_weights, image.data());
    return image;
  }

  void orthogonalize() {
    using Sum = FixedPoint<20>;
    std::vector<int64_t> sums(factor_count_ * factor_count_);
    add_squares(basis, factor_count_, Sum::scale, sums.data());
    ranks_.allreduce(sums, Reduction::sum);
    std::vector<double> root(sums.size());
    for (size_t place = 0; place < sums.size(); ++place) {
      root[place] = Sum::decode(sums[place]) / total_users_;
    }
    // Anything smaller is rounding, left where the matrix has a lower rank than the basis.
    take_cholesky_root(root, factor_count_, 1e-6);

    std::array<float, most_factors * most_factors> by_column{};
    for (int32_t column = 0; column < factor_count_; ++column) {
      const double pivot = root[column * (factor_count_ + 1)];
      for (int32_t row = column; row < factor_count_ && pivot > 0; ++row) {
        const double entry =
            row == column ? 1 - 1 / pivot : root[row * factor_count_ + column] / pivot;
        by_column[column * factor_count_ + row] = static_cast<float>(entry);
      }
      if (pivot == 0) by_column[column * (factor_count_ + 1)] = 1;
    }
    eliminate(basis, factor_count_, by_column.data());
  }

  Collective& ranks_;
  const Interactions& rows_;
  const ItemUsers& item_users_;
  int32_t factor_count_;
  double total_users_;
};

}  // namespace

std::vector<float> embed_users(Collective& ranks, const Reference& reference,
                               const ItemUsers& item_users, int32_t factor_count, uint64_t seed) {
  const Interactions& rows = reference.rows;
  SubspaceIteration iteration(ranks, rows, item_users, factor_count, seed);
  // Adding the mean to each degree keeps the vectors from settling on tiny islands of the graph.
  const auto interactions = static_cast<double>(reference.total_interactions);
  const double mean_degree = interactions / static_cast<double>(reference.total_users);
  const double mean_count = interactions / rows.item_count;
  for (int64_t user = 0; user < rows.users(); ++user) {
    iteration.user_weights[user] =
        static_cast<float>(1 / std::sqrt(rows.degree(user) + mean_degree));
  }
  for (int64_t own = 0; own < item_users.items.size(); ++own) {
    iteration.item_weights[own] =
        static_cast<float>(4 / (item_users.users.degree(own) + mean_count));
  }
  iteration.run(subspace_steps + 1 - turns_of(reference.total_users));

  std::vector<float>& vectors = iteration.basis;
  for (auto vector = vectors.begin(); vector != vectors.end(); vector += factor_count) {
    const double square = std::inner_product(vector, vector + factor_count, vector, 1e-12);
    const auto scale = static_cast<float>(1 / std::sqrt(square));
    std::for_each(vector, vector + factor_count, [&](float& entry) { entry *= scale; });
  }
  return std::move(vectors);
}

double leading_energy(Collective& ranks, Interactions rows, uint64_t seed) {
  // A sample has only a few of a large catalogue's items.
  drop_unused_items(ranks, rows);
  const ItemUsers item_users(ranks, rows, count_items(ranks, rows));
  SubspaceIteration iteration(ranks, rows, item_users, usual_factors, seed);
  for (int64_t user = 0; user < rows.users(); ++user) {
    iteration.user_weights[user] = static_cast<float>(1 / std::sqrt(rows.degree(user)));
  }
  // The eigenvalues lie between about 1 and the number of users; this centres them on 1.
  const double scale = 1 / std::sqrt(item_users.users.item_count);
  std::ranges::fill(iteration.item_weights, static_cast<float>(scale));
  iteration.run(subspace_steps - 1);
  return iteration.sum_of_eigenvalues() * scale;
}

double shared_pairs(const model::SharedSample& sample, int64_t stride) {
  using Sum = FixedPoint<16>;
  const NodeRows& rows = sample.rows;
  const double mean_degree =
      static_cast<double>(rows.entries.size()) / static_cast<double>(rows.size());
  std::vector<float> weights(rows.size());
  for (int64_t user = 0; user < rows.size(); ++user)
    weights[user] =
        static_cast<float>(mean_degree / (static_cast<double>(rows.length(user)) + mean_degree));

  std::vector<int32_t> overlaps(rows.size());
  std::vector<int32_t> met(rows.size() + 1);
  int64_t total = 0;
  sample.for_own_users(stride, [&](int64_t user) {
    size_t met_count = 0;
    for (const int32_t item : rows[user]) {
      for (const int32_t other : sample.users_of[item]) {
        if (other == user) break;
        met[met_count] = other;
        met_count += overlaps[other]++ == 0;
      }
    }
    double pairs = 0;
    for (const int32_t other : std::span(met).first(met_count)) {
      const double overlap = std::exchange(overlaps[other], 0);
      pairs += weights[other] * overlap * (overlap - 1) / 2;
    }
    total += Sum::encode(weights[user] * pairs);
  });
  return Sum::decode(reduce(sample.ranks, total));
}

}  // namespace ratesynth::methods::factors
