#pragma once

#include "cluster/points.hpp"
#include "ratesynth/core/huge_pages.hpp"

namespace ratesynth::cluster {

/// Users as short dense vectors, rounded to a grid so that their sums are exact.
class DensePoints final : public Points {
 public:
  /// Collective. At most 511 dimensions, so that a squared distance fits 31 bits.
  DensePoints(Collective& ranks, std::span<const float> vectors, int32_t dimensions);

  int64_t size() const override { return std::ssize(grid_) / dimensions_; }
  Coordinates coordinates(int64_t point) const override {
    return Coordinates(grid_).subspan(point * dimensions_, dimensions_);
  }
  int32_t distance(Coordinates a, Coordinates b) const override;
  void set_probes(std::span<const Coordinates> probes) override;
  void probe_distances(int64_t point, int32_t* distances) const override;
  void set_clusters(std::span<const int32_t> cluster_of, std::span<const int64_t> sizes) override;
  std::vector<double> apply_moves(std::span<const Move> moves, std::span<const int32_t> cluster_of,
                                  std::span<const int64_t> sizes) override;
  void close_cluster(int32_t cluster) override;
  void nearest_in_groups(int64_t point, std::span<const int32_t> groups,
                         GroupNearest* results) const override;
  double inertia() const override { return grid_inertia_ * grid_step_ * grid_step_; }

 private:
  int64_t place_of(int64_t cluster, int64_t axis) const {
    return (cluster / group_size * dimensions_ + axis) * group_size + cluster % group_size;
  }

  Collective& ranks_;
  int64_t dimensions_;
  double grid_step_;
  std::vector<int32_t> grid_;
  int64_t squared_coordinates_ = 0;
  LookupTable<float> probes_;
  std::vector<int32_t> probe_squares_;
  std::vector<double> centroids_;
  double grid_inertia_ = 0;
};

}  // namespace ratesynth::cluster
