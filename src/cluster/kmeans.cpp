#include "ratesynth/cluster/kmeans.hpp"

#include <fmt/format.h>

#include "cluster/binary_points.hpp"
#include "cluster/dense_points.hpp"
#include "cluster/points.hpp"
#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/machine.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::cluster {
namespace {

Clustering cluster_points(Collective& ranks, Points& points, const KMeansOptions& options,
                          Log& log) {
  Clustering start = seed_clusters(ranks, points, options, log);
  log.phase("cluster");
  return run_lloyd(ranks, points, std::move(start), options, log);
}

}  // namespace

void check_room(Collective& ranks, int32_t clusters, int64_t points, ClusterBytes each) {
  const int64_t own = each.on_each_rank + points * 4 / group_size;
  const int64_t node = reduce(ranks.node(), own);
  const auto check = [&](int64_t bytes, int64_t limit, std::string_view where) {
    const double needed =
        static_cast<double>(round_up(clusters, group_size)) * static_cast<double>(bytes);
    const double room = 0.75 * static_cast<double>(limit);
    if (needed <= room) return;
    throw Error(
        fmt::format("{} need {} on each {} {} of memory; lower {} to {}, or ask for more memory",
                    counted(clusters, "cluster"), byte_size(needed), where,
                    byte_size(static_cast<double>(limit)), option("clusters"),
                    static_cast<int64_t>(room) / bytes / group_size * group_size));
  };
  agree(ranks, [&] {
    check(each.on_each_node + node, node_memory_bytes(), "node, where this job has");
    check(each.on_each_node + own, address_space_bytes(), "rank, where ulimit -v allows");
  });
}

Clustering cluster_rows(Collective& ranks, const Reference& reference, const KMeansOptions& options,
                        Log& log) {
  log.phase("seed");
  check_room(ranks, options.clusters, reference.rows.users(),
             {.on_each_node = int64_t{4} * reference.rows.item_count});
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
