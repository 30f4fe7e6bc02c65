#pragma once

#include "cluster/distance_kernels.hpp"

namespace ratesynth::cluster {

/// For each item and group of centroids, the highest value that any of them has there: a sixteenth
/// of the table of counts, held once on each node. In a wide catalogue an item matters to few
/// clusters, so one pass over these rules out most groups.
class CentroidCeilings {
 public:
  /// Collective.
  CentroidCeilings(Collective& ranks, int32_t items, int32_t groups);

  /// Collective over the node, whose ranks have all finished writing the counts.
  void update(Collective& node, const BinaryCentroids& centroids);
  /// `Points::raise_bounds` for a binary row.
  void raise_bounds(Coordinates row, std::span<float> bounds) const;

 private:
  int32_t items_;
  int64_t stride_;
  std::shared_ptr<uint32_t> ceilings_;
  std::vector<double> least_norms_;
};

}  // namespace ratesynth::cluster
