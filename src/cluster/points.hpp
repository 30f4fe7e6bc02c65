#pragma once

#include "ratesynth/cluster/kmeans.hpp"
#include "ratesynth/core/collective.hpp"

namespace ratesynth::cluster {

/// Seeding measures distances to this many points at once.
constexpr int probe_count = 64;
/// Lloyd's loop measures, and bounds, distances to this many consecutive centroids at once.
constexpr int group_size = 16;

/// A point as integers, which can be sent to another rank.
using Coordinates = std::span<const int32_t>;

/// The two nearest centroids of a group, as squared distances. A tie goes to the lowest cluster.
struct GroupNearest {
  int32_t cluster;
  double nearest;
  double second;
};

struct Move {
  int64_t point;
  int32_t from;
  int32_t to;
};

/// One rank's share of the points, and the centroids of all. Centroids are kept as integer sums,
/// so they are the same however the points are shared. All distances but drifts are squared.
class Points {
 public:
  virtual ~Points() = default;

  virtual int64_t size() const = 0;
  virtual Coordinates coordinates(int64_t point) const = 0;
  virtual int32_t distance(Coordinates a, Coordinates b) const = 0;

  /// Collective. At most `probe_count` points, which must outlive their use.
  virtual void set_probes(std::span<const Coordinates> probes) = 0;
  /// Writes `probe_count` distances; those past the last probe mean nothing.
  virtual void probe_distances(int64_t point, int32_t* distances) const = 0;

  /// Collective. Computes the centroids of the clusters, whose sizes count all ranks' points.
  virtual void set_clusters(std::span<const int32_t> cluster_of,
                            std::span<const int64_t> sizes) = 0;
  /// Collective. `set_clusters` after this rank's `moves`. Returns how far, at most, each centroid
  /// went; the entry of a cluster that was or is now empty means nothing.
  virtual std::vector<double> apply_moves(std::span<const Move> moves,
                                          std::span<const int32_t> cluster_of,
                                          std::span<const int64_t> sizes) = 0;
  /// Puts the cluster's centroid infinitely far from every point, as those of empty clusters are.
  virtual void close_cluster(int32_t cluster) = 0;
  /// Where it can do so at the cost of measuring one group, raises the lower bounds of the point's
  /// distance, not squared, to each group.
  virtual void raise_bounds(int64_t /*point*/, std::span<float> /*bounds*/) const {}
  /// Writes one result for each of `groups`.
  virtual void nearest_in_groups(int64_t point, std::span<const int32_t> groups,
                                 GroupNearest* results) const = 0;
  virtual double inertia() const = 0;
};

/// Collective. Greedy k-means++ over all ranks' points, with several seeds a round so that the
/// collectives grow as log K. Returns each point's nearest seed and the sizes of those clusters,
/// numbered from the largest down. There are fewer than asked for if the distinct points run out.
Clustering seed_clusters(Collective& ranks, Points& points, const KMeansOptions& options, Log& log);

/// Collective. Lloyd's loop from the clusters and sizes of `start`, none of them empty.
Clustering run_lloyd(Collective& ranks, Points& points, Clustering start,
                     const KMeansOptions& options, Log& log);

}  // namespace ratesynth::cluster
