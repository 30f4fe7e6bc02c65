#include "ratesynth/cluster/kmeans.hpp"

#include <gmock/gmock.h>

#include <map>
#include <numeric>

#include "cluster/binary_points.hpp"
#include "cluster/points.hpp"
#include "support/fixtures.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth::cluster {
namespace {

/// With every user's cluster, not only one rank's.
Clustering clustered(const Interactions& rows, const KMeansOptions& options, int size = 1) {
  return test::result_on_ranks(size, [&](Collective& ranks) {
    Log silent;
    Clustering result = cluster_rows(ranks, test::share_of(ranks, rows), options, silent);
    const Buffer<int32_t> all = gather_all(ranks, result.cluster_of).values;
    result.cluster_of.assign(all.begin(), all.end());
    return result;
  });
}

TEST(KMeans, IsTheSameAtAnyRankCountAndOnEveryVectorPath) {
  // Rows past 255 items, and more candidates in a round than one pass measures.
  const Interactions rows = test::planted_rows({.users = 400, .items = 2000, .mean_degree = 300});
  const KMeansOptions options{.clusters = 120, .min_cluster_size = 2};
  const Clustering expected = clustered(rows, options);
  const auto check = [&](int size) {
    const Clustering actual = clustered(rows, options, size);
    EXPECT_EQ(actual.cluster_of, expected.cluster_of) << size << " ranks";
    EXPECT_EQ(actual.inertia, expected.inertia);
  };
  for (const int size : {2, 3, 5}) check(size);
  test::on_every_vector_path([&] { check(1); });
}

TEST(KMeans, IsTheSameAtAnyRankCountWhenNodesSumASmallTable) {
  const Interactions rows = test::planted_rows({.users = 4000, .items = 40});
  const Clustering expected = clustered(rows, {.clusters = 16});
  const Clustering actual = clustered(rows, {.clusters = 16}, 3);
  EXPECT_EQ(actual.cluster_of, expected.cluster_of);
  EXPECT_EQ(actual.inertia, expected.inertia);
}

TEST(KMeans, SendsNoTableThatIsLargerThanTheRows) {
  const Interactions rows = test::planted_rows({.users = 600, .items = 20'000});
  constexpr int32_t clusters = 64;
  test::on_ranks(3, [&](Collective& ranks) {
    Log silent;
    const Reference reference = test::share_of(ranks, rows);
    cluster_rows(ranks, reference, {.clusters = clusters}, silent);
    EXPECT_LT(ranks.traffic().bytes, int64_t{clusters} * rows.item_count);
  });
}

TEST(KMeans, StopsWhileUsersStillMoveOnceTheInertiaHardlyFalls) {
  const Interactions rows = test::planted_rows({.users = 20000, .items = 60, .groups = 1});
  const Clustering early = clustered(rows, {.clusters = 30});
  const Clustering converged = clustered(rows, {.clusters = 30, .settled_share = 0});
  EXPECT_LT(early.iterations * 3, converged.iterations * 2);
  EXPECT_LT(early.inertia / converged.inertia, 1.005);
}

TEST(KMeans, FindsPlantedGroups) {
  const Clustering result = clustered(
      test::planted_rows({.users = 400, .groups = 3, .mean_degree = 40}), {.clusters = 9});
  std::map<int32_t, std::vector<int>> groups_in;
  for (size_t user = 0; user < result.cluster_of.size(); ++user) {
    ++groups_in.try_emplace(result.cluster_of[user], 3).first->second[user % 3];
  }
  int with_their_group = 0;
  for (const auto& [cluster, groups] : groups_in) with_their_group += std::ranges::max(groups);
  EXPECT_GT(with_their_group, 360);
}

TEST(KMeans, MakesNoMoreClustersThanDistinctUsers) {
  const Clustering result = clustered(test::make_rows(2, {{0}, {0, 1}, {0}}), {.clusters = 3}, 5);
  EXPECT_THAT(result.sizes, testing::ElementsAre(2, 1));
  EXPECT_THAT(result.cluster_of, testing::ElementsAre(0, 1, 0));
}

TEST(KMeans, LeavesNoClusterUnderTheMinimumSize) {
  const Interactions rows = test::planted_rows({});
  ASSERT_LT(std::ranges::min(clustered(rows, {.clusters = 50}).sizes), 2);
  for (const int64_t least : {2, 10, 200}) {
    const auto sizes = clustered(rows, {.clusters = 50, .min_cluster_size = least}).sizes;
    EXPECT_GE(std::ranges::min(sizes), least);
    EXPECT_GT(std::ssize(sizes) * least, 40) << "too few clusters were kept";
    EXPECT_EQ(std::accumulate(sizes.begin(), sizes.end(), int64_t{0}), 200);
  }
}

TEST(KMeans, SeedsThousandsOfClustersInAFewHundredCollectives) {
  const Interactions rows = test::planted_rows({.users = 3000});
  test::on_ranks(2, [&](Collective& ranks) {
    Log silent;
    const Reference reference = test::share_of(ranks, rows);
    BinaryPoints points(ranks, reference, 2000);
    EXPECT_EQ(seed_clusters(ranks, points, {.clusters = 2000}, silent).sizes.size(), 2000);
    EXPECT_LT(ranks.traffic().calls, 250);
  });
}

TEST(KMeans, RefusesATableThatCannotFitInMemory) {
  SingleRank alone;
  Log silent;
  Reference reference;
  reference.rows.item_count = 2'000'000'000;
  EXPECT_THAT(test::error_of([&] { cluster_rows(alone, reference, {.clusters = 16000}, silent); }),
              testing::HasSubstr("need 128 TB on each node"));
}

}  // namespace
}  // namespace ratesynth::cluster
