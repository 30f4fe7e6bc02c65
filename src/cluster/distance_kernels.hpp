#pragma once

#include "cluster/points.hpp"

// Vectorised across probes or centroids, never along a sum, so every path gives the same bits.

namespace ratesynth::cluster {

/// Squared distances from a binary row to `probe_count` others. Bit p of `probes_with_item[i]` says
/// whether probe p has item i.
void binary_probe_distances(Coordinates row, const uint64_t* probes_with_item,
                            const int32_t* probe_degrees, int32_t* distances);

/// `probes` holds `probe_count` values of the first coordinate, then of the second, and so on. All
/// are whole and within 1,024 of zero.
void dense_probe_distances(Coordinates point, const float* probes, const int32_t* probe_squares,
                           int32_t* distances);

/// The squared distance from a row x to centroid k is |x| + norms[k] - scales[k] * (the sum of
/// counts[i * stride + k] over the items i of x).
struct BinaryCentroids {
  const uint32_t* counts;
  int64_t stride;
  const double* norms;
  const double* scales;
  /// This many counts always sum to less than 2^31.
  int64_t safe_terms;
};
void nearest_binary_centroids(Coordinates row, const BinaryCentroids& centroids,
                              std::span<const int32_t> groups, GroupNearest* results);

/// For each group, the highest of its `counts[k] * scales[k]`, rounded up.
void highest_in_groups(const uint32_t* counts, std::span<const float> scales, uint32_t* highest);

/// Sums the first `group_size` columns of a table over the rows of these items.
void sum_columns(Coordinates items, const uint32_t* table, int64_t stride, int32_t* sums);

/// `centroids` holds, for each group and then each coordinate, `group_size` values.
void nearest_dense_centroids(Coordinates point, const double* centroids,
                             std::span<const int32_t> groups, GroupNearest* results);

/// Adds to `gains[p]` how much nearer than `nearest` probe p is, and sets bit p if it is nearer.
uint64_t add_gains(const int32_t* distances, int32_t nearest, int64_t* gains);

}  // namespace ratesynth::cluster
