#include "methods/factors/spectrum.hpp"

#include <cmath>
#include <numeric>

#include "methods/factors/cholesky.hpp"
#include "methods/factors/fit_kernels.hpp"
#include "methods/factors/item_sums.hpp"
#include "methods/factors/tuning.hpp"
#include "ratesynth/core/fixed_point.hpp"
#include "ratesynth/core/random.hpp"

namespace ratesynth::methods::factors {
namespace {

/// With A the binary matrix, and R and C diagonal, iterates on R A C A' R.
class SubspaceIteration {
 public:
  SubspaceIteration(Collective& ranks, const Interactions& rows, int64_t first_user,
                    int64_t total_users, int32_t factor_count, uint64_t seed)
      : user_weights(rows.users()),
        item_weights(rows.item_count),
        basis(rows.users() * factor_count),
        ranks_(ranks),
        rows_(rows),
        factor_count_(factor_count),
        total_users_(static_cast<double>(total_users)) {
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

  /// Collective. Every rank adds all the users' terms in one order, so there must be few.
  double sum_of_eigenvalues() const {
    std::vector<float> terms = multiplied();
    std::ranges::transform(terms, basis, terms.begin(), std::multiplies());
    const Buffer<float> all = gather_all(ranks_, terms).values;
    return std::accumulate(all.begin(), all.end(), 0.0) / total_users_;
  }

  std::vector<float> user_weights;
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

  std::vector<float> multiplied() const {
    std::vector<float> weighted = basis;
    weigh(weighted, user_weights);
    std::vector<float> image(basis.size());
    for (ItemSums sums(ranks_, rows_, weighted, factor_count_); sums.next_chunk();) {
      const Range owned = sums.owned();
      for (int64_t item = owned.begin; item < owned.end; ++item) {
        weigh(sums.of(item), std::span(item_weights).subspan(item));
      }
      sums.send_back();
      const auto first_item = static_cast<int32_t>(sums.chunk().begin);
      for (int64_t user = 0; user < rows_.users(); ++user) {
        add_from_items(std::span(image).subspan(user * factor_count_, factor_count_),
                       sums.row_part(user), first_item, sums.of(first_item).data());
      }
    }
    weigh(image, user_weights);
    return image;
  }

  void orthogonalize() {
    using Sum = FixedPoint<28>;
    std::vector<int64_t> sums(factor_count_ * factor_count_);
    for (size_t first = 0; first < basis.size(); first += factor_count_) {
      const float* vector = &basis[first];
      for (int32_t row = 0; row < factor_count_; ++row) {
        const double scaled = vector[row] * Sum::scale;
        for (int32_t column = 0; column <= row; ++column) {
          sums[row * factor_count_ + column] += static_cast<int64_t>(scaled * vector[column]);
        }
      }
    }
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
    for (int32_t column = 0; column < factor_count_; ++column) {
      for (size_t first = 0; first < basis.size(); first += factor_count_) {
        const float along = basis[first + column];
        for (int32_t row = 0; row < factor_count_; ++row) {
          basis[first + row] -= along * by_column[column * factor_count_ + row];
        }
      }
    }
  }

  Collective& ranks_;
  const Interactions& rows_;
  int32_t factor_count_;
  double total_users_;
};

}  // namespace

std::vector<float> embed_users(Collective& ranks, const Reference& reference,
                               std::span<const int64_t> item_counts, int32_t factor_count,
                               uint64_t seed) {
  const Interactions& rows = reference.rows;
  SubspaceIteration iteration(ranks, rows, reference.first_user, reference.total_users,
                              factor_count, seed);
  // Adding the mean to each degree keeps the vectors from settling on tiny islands of the graph.
  const auto interactions = static_cast<double>(reference.total_interactions);
  const double mean_degree = interactions / static_cast<double>(reference.total_users);
  const double mean_count = interactions / rows.item_count;
  for (int64_t user = 0; user < rows.users(); ++user) {
    iteration.user_weights[user] =
        static_cast<float>(1 / std::sqrt(rows.degree(user) + mean_degree));
  }
  for (int32_t item = 0; item < rows.item_count; ++item) {
    iteration.item_weights[item] =
        static_cast<float>(4 / (static_cast<double>(item_counts[item]) + mean_count));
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

double leading_energy(Collective& ranks, const Interactions& rows, uint64_t seed) {
  const std::vector<int64_t> firsts = gather_offsets(ranks, rows.users());
  SubspaceIteration iteration(ranks, rows, firsts[ranks.rank()], firsts.back(), usual_factors,
                              seed);
  for (int64_t user = 0; user < rows.users(); ++user) {
    iteration.user_weights[user] = static_cast<float>(1 / std::sqrt(rows.degree(user)));
  }
  // The eigenvalues lie between about 1 and the number of users; this centres them on 1.
  const double scale = 1 / std::sqrt(firsts.back());
  std::ranges::fill(iteration.item_weights, static_cast<float>(scale));
  iteration.run(subspace_steps - 1);
  return iteration.sum_of_eigenvalues() * scale;
}

double shared_pairs(const Interactions& rows, int64_t users) {
  const Interactions users_of = transposed(rows);
  const double mean_degree = static_cast<double>(rows.size()) / static_cast<double>(rows.users());
  std::vector<float> weights;
  for (int64_t user = 0; user < users; ++user) {
    weights.push_back(static_cast<float>(mean_degree / (rows.degree(user) + mean_degree)));
  }

  std::vector<int32_t> overlaps(users);
  std::vector<int32_t> met(users + 1);
  double total = 0;
  for (int32_t user = 0; user < users; ++user) {
    size_t met_count = 0;
    for (const int32_t item : rows.row(user)) {
      for (const int32_t other : users_of.row(item)) {
        if (other == user) break;
        met[met_count] = other;
        met_count += overlaps[other]++ == 0;
      }
    }
    for (const int32_t other : std::span(met).first(met_count)) {
      const double overlap = overlaps[other];
      total += weights[user] * weights[other] * overlap * (overlap - 1) / 2;
      overlaps[other] = 0;
    }
  }
  return total;
}

int64_t users_for_shared_pairs(const Interactions& rows) {
  std::vector<int32_t> counts(rows.item_count);
  int64_t users = 0;
  for (int64_t overlaps = 0; users < rows.users() && overlaps < most_overlaps; ++users) {
    for (const int32_t item : rows.row(users)) overlaps += counts[item]++;
  }
  return users;
}

}  // namespace ratesynth::methods::factors
