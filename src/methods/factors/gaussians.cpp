#include <numeric>

#include "methods/factors/cholesky.hpp"
#include "methods/factors/fit_steps.hpp"
#include "ratesynth/core/fixed_point.hpp"
#include "ratesynth/core/portable_math.hpp"

namespace ratesynth::methods::factors {
namespace {

/// Sums over users of the products of (1, log degree, traits), as a lower triangle.
struct Moments {
  static constexpr int32_t first_trait = 2;
  int32_t size = 0;
  std::vector<double> sums;

  double users() const { return sums[0]; }
  double mean(int32_t row) const { return sums[row * size] / users(); }
  double scatter(int32_t row, int32_t column) const {
    return sums[row * size + column] - mean(row) * mean(column) * users();
  }
};

std::vector<Moments> sum_moments(Collective& ranks, const Interactions& rows,
                                 std::span<const float> traits, int32_t dimensions,
                                 const cluster::Clustering& clustering) {
  using Sum = FixedPoint<22>;
  const int32_t size = Moments::first_trait + dimensions;
  std::vector<int64_t> sums(clustering.sizes.size() * size * size);
  std::vector<double> point(size, 1);
  for (int64_t user = 0; user < rows.users(); ++user) {
    point[1] = portable_log(rows.degree(user));
    std::copy_n(&traits[user * dimensions], dimensions, &point[Moments::first_trait]);
    int64_t* own = &sums[int64_t{clustering.cluster_of[user]} * size * size];
    for (int32_t row = 0; row < size; ++row) {
      for (int32_t column = 0; column <= row; ++column) {
        own[row * size + column] += Sum::encode(point[row] * point[column]);
      }
    }
  }
  ranks.allreduce(sums, Reduction::sum);

  std::vector<Moments> moments(clustering.sizes.size(), {size, std::vector<double>(size * size)});
  for (size_t place = 0; place < sums.size(); ++place) {
    moments[place / (size * size)].sums[place % (size * size)] = Sum::decode(sums[place]);
  }
  return moments;
}

double mean_distance(const Moments& a, const Moments& b, int32_t factor_count) {
  double distance = 0;
  for (int32_t row = Moments::first_trait; row < Moments::first_trait + factor_count; ++row) {
    distance += (a.mean(row) - b.mean(row)) * (a.mean(row) - b.mean(row));
  }
  return distance;
}

/// Adds each small pool to the nearest, and returns the cluster that holds each cluster's pool.
std::vector<int32_t> pool_small_clusters(std::vector<Moments>& moments, int32_t factor_count,
                                         int64_t pool_size) {
  std::vector<int32_t> pool_of(moments.size());
  std::iota(pool_of.begin(), pool_of.end(), 0);
  std::vector<int32_t> pools = pool_of;
  while (pools.size() > 1) {
    const auto smallest =
        std::ranges::min_element(pools, {}, [&](int32_t pool) { return moments[pool].users(); });
    const int32_t small = *smallest;
    if (moments[small].users() >= pool_size) break;
    pools.erase(smallest);
    const int32_t nearest = std::ranges::min(pools, {}, [&](int32_t pool) {
      return mean_distance(moments[pool], moments[small], factor_count);
    });
    std::vector<double>& sums = moments[nearest].sums;
    std::ranges::transform(sums, moments[small].sums, sums.begin(), std::plus());
    std::ranges::replace(pool_of, small, nearest);
  }
  return pool_of;
}

}  // namespace

TraitGaussians fit_gaussians(Collective& ranks, const Interactions& rows,
                             std::span<const float> traits, int32_t dimensions,
                             int32_t factor_count, const cluster::Clustering& clustering,
                             int64_t pool_size) {
  std::vector<Moments> moments = sum_moments(ranks, rows, traits, dimensions, clustering);
  const std::vector<int32_t> pool_of = pool_small_clusters(moments, factor_count, pool_size);

  // Over the log degree and the traits.
  const int32_t size = dimensions + 1;
  std::vector<double> common(size * size);
  const auto users = static_cast<double>(
      std::accumulate(clustering.sizes.begin(), clustering.sizes.end(), int64_t{0}));
  for (size_t pool = 0; pool < moments.size(); ++pool) {
    if (pool_of[pool] != static_cast<int32_t>(pool)) continue;
    for (int32_t place = 0; place < size * size; ++place) {
      common[place] += moments[pool].scatter(place / size + 1, place % size + 1) / users;
    }
  }

  TraitGaussians gaussians{dimensions, {}, {}, {}};
  for (const int32_t pool : pool_of) {
    const Moments& own = moments[pool];
    std::vector<double> root(size * size);
    for (int32_t place = 0; place < size * size; ++place) {
      root[place] =
          (own.scatter(place / size + 1, place % size + 1) + prior_users * common[place]) /
          (own.users() + prior_users);
    }
    // The root's first column regresses on the log degree, and the rest is the root of what is
    // left.
    take_cholesky_root(root, size, 1e-5);
    for (int32_t trait = 1; trait < size; ++trait) {
      const double slope = root[0] > 0 ? root[trait * size] / root[0] : 0;
      gaussians.slopes.push_back(static_cast<float>(slope));
      gaussians.intercepts.push_back(static_cast<float>(own.mean(trait + 1) - slope * own.mean(1)));
      for (int32_t row = 1; row < size; ++row) {
        gaussians.roots.push_back(row < trait ? 0 : static_cast<float>(root[row * size + trait]));
      }
    }
  }
  return gaussians;
}

}  // namespace ratesynth::methods::factors
