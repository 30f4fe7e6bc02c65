#include "ratesynth/cluster/kmeans.hpp"

#include "cluster/binary_points.hpp"
#include "cluster/dense_points.hpp"
#include "cluster/points.hpp"

namespace ratesynth::cluster {
namespace {

Clustering cluster_points(Collective& ranks, Points& points, const KMeansOptions& options,
                          Log& log) {
  Clustering start = seed_clusters(ranks, points, options, log);
  log.phase("cluster");
  return run_lloyd(ranks, points, std::move(start), options, log);
}

}  // namespace

Clustering cluster_rows(Collective& ranks, const Reference& reference, const KMeansOptions& options,
                        Log& log) {
  log.phase("seed");
  BinaryPoints points(ranks, reference, options.clusters);
  return cluster_points(ranks, points, options, log);
}

Clustering cluster_vectors(Collective& ranks, std::span<const float> vectors, int32_t dimensions,
                           const KMeansOptions& options, Log& log) {
  log.phase("seed");
  DensePoints points(ranks, vectors, dimensions);
  return cluster_points(ranks, points, options, log);
}

}  // namespace ratesynth::cluster
