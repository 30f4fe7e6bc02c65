#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include "cluster/assignment.hpp"
#include "cluster/points.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::cluster {
namespace {

struct Outlier {
  double distance;
  int64_t point;
  int32_t rank;
  int32_t cluster;

  /// Farthest first, then by user number.
  bool operator<(const Outlier& other) const {
    return std::tie(other.distance, rank, point) < std::tie(distance, other.rank, other.point);
  }
};

class Lloyd {
 public:
  Lloyd(Collective& ranks, Points& points, Clustering& clustering)
      : ranks_(ranks),
        points_(points),
        clustering_(clustering),
        sizes_(clustering.sizes),
        assignment_(points.size(), std::ssize(sizes_)) {
    points.set_clusters(clustering.cluster_of, sizes_);
  }

  /// One assignment and update. Returns how many points moved.
  int64_t iterate(bool repair_empty_clusters) {
    const std::vector<int64_t> old_sizes = sizes_;
    std::vector<Move> moves = assignment_.find_moves(points_, clustering_.cluster_of);
    int64_t moved = record(moves);
    if (repair_empty_clusters) moved += repair(moves);

    const std::vector<double> drifts = points_.apply_moves(moves, clustering_.cluster_of, sizes_);
    for (int32_t cluster = 0; cluster < std::ssize(sizes_); ++cluster) {
      if (sizes_[cluster] == 0) continue;
      assignment_.note_drift(cluster, old_sizes[cluster] > 0 ? drifts[cluster] : infinity);
    }
    ++clustering_.iterations;
    return moved;
  }

  /// Closes the smallest clusters under `min_size`, and says whether there were any. No more than
  /// half close at once, since their users may lift the rest over the limit.
  bool close_small_clusters(int64_t min_size) {
    std::vector<int32_t> small;
    for (int32_t cluster = 0; cluster < std::ssize(sizes_); ++cluster) {
      if (sizes_[cluster] > 0 && sizes_[cluster] < min_size) small.push_back(cluster);
    }
    if (small.empty() || std::ssize(sizes_) - std::ranges::count(sizes_, 0) == 1) return false;
    std::ranges::stable_sort(small, [&](int32_t a, int32_t b) { return sizes_[a] < sizes_[b]; });
    small.resize((small.size() + 1) / 2);
    for (const int32_t cluster : small) {
      points_.close_cluster(cluster);
      assignment_.note_drift(cluster, infinity);
    }
    return true;
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  int64_t record(std::span<const Move> moves) {
    std::vector<int64_t> changes(sizes_.size() + 1);
    for (const Move& move : moves) {
      clustering_.cluster_of[move.point] = move.to;
      --changes[move.from];
      ++changes[move.to];
    }
    changes.back() = std::ssize(moves);
    ranks_.allreduce(changes, Reduction::sum);
    for (size_t cluster = 0; cluster < sizes_.size(); ++cluster) {
      sizes_[cluster] += changes[cluster];
    }
    return changes.back();
  }

  /// The `count` points of all ranks farthest from their centroids, among those not alone.
  Buffer<Outlier> farthest_points(size_t count) {
    constexpr double rounding_noise = 1e-9;
    std::vector<Outlier> mine;
    for (int64_t point = 0; point < points_.size(); ++point) {
      const int32_t cluster = clustering_.cluster_of[point];
      const int32_t group = cluster / group_size;
      GroupNearest own{};
      points_.nearest_in_groups(point, {&group, 1}, &own);
      if (sizes_[cluster] > 1 && own.nearest > rounding_noise) {
        mine.push_back({own.nearest, point, ranks_.rank(), cluster});
      }
    }
    const auto keep_farthest = [count](auto& outliers) {
      const auto kept = static_cast<int64_t>(std::min(count, outliers.size()));
      std::partial_sort(outliers.begin(), outliers.begin() + kept, outliers.end());
      outliers.resize(kept);
    };
    keep_farthest(mine);
    Buffer<Outlier> all = gather_all(ranks_, mine).values;
    keep_farthest(all);
    return all;
  }

  /// Gives each empty cluster one of the farthest points. Returns how many it moved.
  int64_t repair(std::vector<Move>& moves) {
    const auto empty_clusters = std::ranges::count(sizes_, 0);
    if (empty_clusters == 0) return 0;
    int32_t repairs = 0;
    for (const Outlier& outlier : farthest_points(empty_clusters)) {
      if (sizes_[outlier.cluster] == 1) continue;
      const auto empty = static_cast<int32_t>(std::ranges::find(sizes_, 0) - sizes_.begin());
      --sizes_[outlier.cluster];
      ++sizes_[empty];
      ++repairs;
      if (outlier.rank != ranks_.rank()) continue;
      moves.push_back({outlier.point, outlier.cluster, empty});
      clustering_.cluster_of[outlier.point] = empty;
      assignment_.forget(outlier.point);
    }
    clustering_.repairs += repairs;
    return repairs;
  }

  Collective& ranks_;
  Points& points_;
  Clustering& clustering_;
  std::vector<int64_t>& sizes_;
  Assignment assignment_;
};

void drop_empty_clusters(Clustering& clustering) {
  std::vector<int32_t> number(clustering.sizes.size());
  std::transform_exclusive_scan(clustering.sizes.begin(), clustering.sizes.end(), number.begin(), 0,
                                std::plus(), [](int64_t size) { return size > 0 ? 1 : 0; });
  for (int32_t& cluster : clustering.cluster_of) cluster = number[cluster];
  std::erase(clustering.sizes, 0);
}

}  // namespace

Clustering run_lloyd(Collective& ranks, Points& points, Clustering start,
                     const KMeansOptions& options, Log& log) {
  Clustering clustering = std::move(start);
  const auto users = std::accumulate(clustering.sizes.begin(), clustering.sizes.end(), 0.0);
  Lloyd lloyd(ranks, points, clustering);
  const double first_inertia = points.inertia();
  const auto iterate = [&](bool repair_empty_clusters) {
    const double inertia_before = points.inertia();
    const int64_t moved = lloyd.iterate(repair_empty_clusters);
    log.note(fmt::format("k-means iteration {}: inertia {:.1f}, {} moved", clustering.iterations,
                         points.inertia(), counted(moved, "user")));
    return static_cast<double>(moved) <= options.settled_share * users ||
           std::abs(inertia_before - points.inertia()) <
               options.settled_share * (first_inertia - points.inertia()) ||
           clustering.iterations >= options.max_iterations;
  };

  for (bool settled = false; !settled;) settled = iterate(true);
  // Only now, since a cluster that starts small may grow.
  for (bool settled = true; lloyd.close_small_clusters(options.min_cluster_size) || !settled;) {
    settled = iterate(false);
  }

  if (clustering.repairs > 0) {
    log.note(fmt::format("k-means repaired {}", counted(clustering.repairs, "empty cluster")));
  }
  clustering.inertia = points.inertia();
  drop_empty_clusters(clustering);
  return clustering;
}

}  // namespace ratesynth::cluster
