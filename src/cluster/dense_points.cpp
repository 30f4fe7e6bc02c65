#include "cluster/dense_points.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "cluster/distance_kernels.hpp"
#include "ratesynth/core/range.hpp"

namespace ratesynth::cluster {

DensePoints::DensePoints(Collective& ranks, std::span<const float> vectors, int32_t dimensions)
    : ranks_(ranks),
      dimensions_(dimensions),
      probes_(dimensions_ * probe_count),
      probe_squares_(probe_count) {
  float largest = std::numeric_limits<float>::min();
  for (const float value : vectors) largest = std::max(largest, std::abs(value));
  // Positive floats order as their bits do.
  const int64_t largest_bits = reduce(ranks, std::bit_cast<int32_t>(largest), Reduction::max);
  grid_step_ = std::bit_cast<float>(static_cast<int32_t>(largest_bits)) / 1024.0;
  grid_.reserve(vectors.size());
  for (const float value : vectors) {
    grid_.push_back(static_cast<int32_t>(std::lround(value / grid_step_)));
    squared_coordinates_ += grid_.back() * grid_.back();
  }
  squared_coordinates_ = reduce(ranks, squared_coordinates_);
}

int32_t DensePoints::distance(Coordinates a, Coordinates b) const {
  int32_t sum = 0;
  for (size_t axis = 0; axis < a.size(); ++axis) sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
  return sum;
}

void DensePoints::set_probes(std::span<const Coordinates> probes) {
  for (size_t probe = 0; probe < probes.size(); ++probe) {
    for (int64_t axis = 0; axis < dimensions_; ++axis) {
      probes_[axis * probe_count + probe] = static_cast<float>(probes[probe][axis]);
    }
    probe_squares_[probe] =
        std::inner_product(probes[probe].begin(), probes[probe].end(), probes[probe].begin(), 0);
  }
}

void DensePoints::probe_distances(int64_t point, int32_t* distances) const {
  dense_probe_distances(coordinates(point), probes_.data(), probe_squares_.data(), distances);
}

void DensePoints::set_clusters(std::span<const int32_t> cluster_of,
                               std::span<const int64_t> sizes) {
  std::vector<int64_t> sums(sizes.size() * dimensions_);
  for (int64_t point = 0; point < size(); ++point) {
    for (int64_t axis = 0; axis < dimensions_; ++axis) {
      sums[cluster_of[point] * dimensions_ + axis] += grid_[point * dimensions_ + axis];
    }
  }
  ranks_.allreduce(sums, Reduction::sum);

  centroids_.assign(round_up(std::ssize(sizes), group_size) * dimensions_,
                    std::numeric_limits<double>::infinity());
  grid_inertia_ = static_cast<double>(squared_coordinates_);
  for (int64_t cluster = 0; cluster < std::ssize(sizes); ++cluster) {
    for (int64_t axis = 0; sizes[cluster] > 0 && axis < dimensions_; ++axis) {
      const auto sum = static_cast<double>(sums[cluster * dimensions_ + axis]);
      const double mean = sum / static_cast<double>(sizes[cluster]);
      centroids_[place_of(cluster, axis)] = mean;
      grid_inertia_ -= mean * sum;
    }
  }
  grid_inertia_ = std::max(0.0, grid_inertia_);
}

std::vector<double> DensePoints::apply_moves(std::span<const Move>,
                                             std::span<const int32_t> cluster_of,
                                             std::span<const int64_t> sizes) {
  const std::vector<double> before = centroids_;
  set_clusters(cluster_of, sizes);
  std::vector<double> drifts(sizes.size());
  for (int64_t cluster = 0; cluster < std::ssize(sizes); ++cluster) {
    for (int64_t axis = 0; axis < dimensions_; ++axis) {
      const double gap = centroids_[place_of(cluster, axis)] - before[place_of(cluster, axis)];
      drifts[cluster] += gap * gap;
    }
    drifts[cluster] = std::sqrt(drifts[cluster]);
  }
  return drifts;
}

void DensePoints::close_cluster(int32_t cluster) {
  centroids_[place_of(cluster, 0)] = std::numeric_limits<double>::infinity();
}

void DensePoints::nearest_in_groups(int64_t point, std::span<const int32_t> groups,
                                    GroupNearest* results) const {
  nearest_dense_centroids(coordinates(point), centroids_.data(), groups, results);
}

}  // namespace ratesynth::cluster
