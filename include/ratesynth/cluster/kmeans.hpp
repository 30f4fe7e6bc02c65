#pragma once

#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/log.hpp"
#include "ratesynth/core/random.hpp"
#include "ratesynth/core/reference.hpp"

namespace ratesynth::cluster {

struct KMeansOptions {
  /// At most the number of users.
  int32_t clusters = 1;
  /// Smaller clusters are dissolved into the others. At most the number of users.
  int64_t min_cluster_size = 1;
  int32_t max_iterations = 300;
  /// Stop once an iteration moves no more than this share of the users, or brings less than this
  /// share of the fall in inertia so far. The long tail after that changes little.
  double settled_share = 1e-3;
  uint64_t seed = default_seed;
};

/// There are fewer clusters than were asked for if some were dissolved, or if there are fewer
/// distinct users than that. None is empty.
struct Clustering {
  /// The cluster of each of this rank's users.
  std::vector<int32_t> cluster_of;

  // The same on every rank, and at any number of ranks.
  std::vector<int64_t> sizes;
  int32_t iterations = 0;
  /// How often a cluster lost its last user and was given the user farthest from any centroid.
  int32_t repairs = 0;
  /// The summed squared distance from users to their centroids.
  double inertia = 0;
};

/// Collective. K-means on the users' binary rows.
Clustering cluster_rows(Collective& ranks, const Reference& reference, const KMeansOptions& options,
                        Log& log);

/// Collective. The same K-means on dense vectors, one of `dimensions` numbers for each of this
/// rank's users. Ranks hold consecutive users in rank order. Coordinates are rounded to 1/1024 of
/// the largest magnitude among them.
Clustering cluster_vectors(Collective& ranks, std::span<const float> vectors, int32_t dimensions,
                           const KMeansOptions& options, Log& log);

/// What a fit keeps for each cluster, beyond the bounds that Lloyd's loop keeps for each point.
struct ClusterBytes {
  int64_t on_each_node = 0;
  int64_t on_each_rank = 0;
};

/// Collective. Refuses so many clusters that they would take three quarters of the memory that the
/// job may have on a node. `points` are this rank's.
void check_room(Collective& ranks, int32_t clusters, int64_t points, ClusterBytes each);

}  // namespace ratesynth::cluster
