#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <numeric>

#include "cluster/binary_points.hpp"
#include "cluster/dense_points.hpp"
#include "cluster/points.hpp"
#include "support/fixtures.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth::cluster {
namespace {

using Matrix = std::vector<std::vector<double>>;

double squared_gap(const std::vector<double>& a, const std::vector<double>& b) {
  double sum = 0;
  for (size_t axis = 0; axis < a.size(); ++axis) sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
  return sum;
}

/// Lloyd's algorithm as a textbook has it: dense, serial, and measuring every distance.
Clustering naive_lloyd(const Matrix& points, Clustering state) {
  for (bool moved = true; moved; ++state.iterations) {
    Matrix centroids(state.sizes.size(), std::vector<double>(points.front().size()));
    for (size_t point = 0; point < points.size(); ++point) {
      const int32_t cluster = state.cluster_of[point];
      for (size_t axis = 0; axis < points[point].size(); ++axis) {
        centroids[cluster][axis] += points[point][axis] / static_cast<double>(state.sizes[cluster]);
      }
    }
    moved = false;
    state.inertia = 0;
    for (size_t point = 0; point < points.size(); ++point) {
      std::vector<double> gaps;
      for (const auto& centroid : centroids) gaps.push_back(squared_gap(points[point], centroid));
      const auto nearest = static_cast<int32_t>(std::ranges::min_element(gaps) - gaps.begin());
      state.inertia += gaps[nearest];
      moved |= nearest != state.cluster_of[point];
      --state.sizes[std::exchange(state.cluster_of[point], nearest)];
      ++state.sizes[nearest];
    }
  }
  return state;
}

void expect_agreement(const Matrix& dense, Points& points, int32_t clusters) {
  SingleRank alone;
  Log silent;
  const KMeansOptions options{.clusters = clusters, .settled_share = 0};
  const Clustering start = seed_clusters(alone, points, options, silent);
  const Clustering expected = naive_lloyd(dense, start);
  ASSERT_GT(expected.iterations, 8);
  test::on_every_vector_path([&] {
    const Clustering actual = run_lloyd(alone, points, start, options, silent);
    ASSERT_EQ(actual.repairs, 0) << "the naive K-means makes none";
    EXPECT_EQ(actual.cluster_of, expected.cluster_of);
    EXPECT_EQ(actual.iterations, expected.iterations);
    EXPECT_NEAR(actual.inertia / expected.inertia, 1, 1e-9);
  });
}

TEST(Lloyd, AgreesWithANaiveDenseKMeansOnBinaryRows) {
  const Interactions rows = test::planted_rows({.users = 1200, .items = 60, .mean_degree = 20});
  Matrix dense(rows.users(), std::vector<double>(rows.item_count));
  for (int64_t user = 0; user < rows.users(); ++user) {
    for (const int32_t item : rows.row(user)) dense[user][item] = 1;
  }
  SingleRank alone;
  const Reference reference = test::share_of(alone, rows);
  // Enough clusters for several groups of centroids.
  BinaryPoints points(alone, reference, 35);
  expect_agreement(dense, points, 35);
}

TEST(Lloyd, AgreesWithANaiveDenseKMeansOnVectors) {
  // Whole numbers up to 1024 lie on the grid exactly.
  RandomStream random(1, Purpose("vectors"), 0);
  Matrix dense(2000, std::vector<double>(8));
  std::vector<float> flat;
  for (auto& point : dense) {
    for (double& value : point) {
      value = flat.empty() ? 1024 : static_cast<double>(random.below(2049) - 1024);
      flat.push_back(static_cast<float>(value));
    }
  }
  SingleRank alone;
  DensePoints points(alone, flat, 8);
  expect_agreement(dense, points, 20);
}

TEST(Lloyd, RaisedBoundsStayBelowTheDistancesAndRuleGroupsOut) {
  // More groups than one vector of ceilings holds.
  constexpr int32_t groups = 19;
  constexpr int32_t clusters = groups * group_size - 5;
  const Interactions rows = test::planted_rows({.users = 3000, .items = 900, .groups = 300});
  const auto check = [&](Collective& ranks) {
    Log silent;
    const Reference reference = test::share_of(ranks, rows);
    BinaryPoints points(ranks, reference, clusters);
    const Clustering start = seed_clusters(ranks, points, {.clusters = clusters}, silent);
    points.set_clusters(start.cluster_of, start.sizes);
    std::array<int32_t, groups> all{};
    std::iota(all.begin(), all.end(), 0);
    int64_t ruled_out = 0;
    for (int64_t point = 0; point < points.size(); ++point) {
      std::array<GroupNearest, groups> exact{};
      std::array<float, groups> bounds{};
      points.nearest_in_groups(point, all, exact.data());
      points.raise_bounds(point, bounds);
      const double nearest = std::ranges::min(exact, {}, &GroupNearest::nearest).nearest;
      for (const int32_t group : all) {
        EXPECT_LE(bounds[group], std::sqrt(exact[group].nearest));
        ruled_out += bounds[group] > std::sqrt(nearest);
      }
    }
    EXPECT_GT(ruled_out, points.size());
  };
  test::on_every_vector_path([&] { test::on_ranks(2, check); });
}

TEST(Lloyd, GivesAnEmptiedClusterTheFarthestUser) {
  // Cluster 2 starts between the other two, and loses a user to each.
  const Interactions rows =
      test::make_rows(9, {{0, 1}, {0, 1}, {2, 3}, {2, 3}, {0, 1}, {2, 3}, {2, 3, 6, 7, 8}});
  const std::vector<int32_t> start{0, 0, 1, 1, 2, 2, 1};
  for (const int size : {1, 3}) {
    test::on_ranks(size, [&](Collective& ranks) {
      Log silent;
      const Reference reference = test::share_of(ranks, rows);
      BinaryPoints points(ranks, reference, 3);
      const auto first = start.begin() + reference.first_user;
      const Clustering result = run_lloyd(
          ranks, points, {{first, first + reference.rows.users()}, {2, 3, 2}}, {}, silent);
      EXPECT_THAT(gather_all(ranks, result.cluster_of).values,
                  testing::ElementsAre(0, 0, 1, 1, 0, 1, 2));
      EXPECT_EQ(result.repairs, 1);
      EXPECT_EQ(result.inertia, 0);
    });
  }
}

}  // namespace
}  // namespace ratesynth::cluster
