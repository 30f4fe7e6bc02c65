#pragma once

#include "cluster/centroid_ceilings.hpp"
#include "cluster/points.hpp"
#include "ratesynth/core/huge_pages.hpp"
#include "ratesynth/core/reference.hpp"

namespace ratesynth::cluster {

/// Users as sparse binary rows. A centroid's sum is how many of its users have each item; that
/// items x clusters table is held once on each node.
class BinaryPoints final : public Points {
 public:
  /// Collective. Refuses at once a table that a node cannot hold.
  BinaryPoints(Collective& ranks, const Reference& reference, int32_t clusters);

  int64_t size() const override { return rows_.users(); }
  Coordinates coordinates(int64_t point) const override { return rows_.row(point); }
  int32_t distance(Coordinates a, Coordinates b) const override;
  void set_probes(std::span<const Coordinates> probes) override;
  void probe_distances(int64_t point, int32_t* distances) const override;
  void set_clusters(std::span<const int32_t> cluster_of, std::span<const int64_t> sizes) override;
  std::vector<double> apply_moves(std::span<const Move> moves, std::span<const int32_t> cluster_of,
                                  std::span<const int64_t> sizes) override;
  void close_cluster(int32_t cluster) override;
  void raise_bounds(int64_t point, std::span<float> bounds) const override;
  void nearest_in_groups(int64_t point, std::span<const int32_t> groups,
                         GroupNearest* results) const override;
  double inertia() const override;

 private:
  uint32_t& count(int64_t item, int32_t cluster) { return counts_.get()[item * stride_ + cluster]; }
  BinaryCentroids centroids() const;
  Range own_items() const;
  Coordinates within_slice(Coordinates row, int slice) const;
  /// Whether to send every node the rows that move, rather than count afresh.
  bool sends_rows(int64_t moved_items) const;
  void exchange_moves(std::span<const Move> moves);
  void set_sizes(std::span<const int64_t> sizes);

  Collective& ranks_;
  const Interactions& rows_;
  int64_t total_interactions_;
  int64_t stride_;
  int64_t nodes_;
  /// A node's rank r alone writes the items from `slices_[r]` to `slices_[r + 1]`.
  std::vector<int64_t> slices_;

  /// Once on each node too.
  LookupTable<uint64_t> probes_with_item_;
  std::vector<int32_t> probe_items_;
  std::array<int32_t, probe_count> probe_degrees_{};

  std::shared_ptr<uint32_t> counts_;
  std::vector<int64_t> sizes_;
  std::vector<int64_t> squared_counts_;
  std::vector<double> norms_;
  std::vector<double> scales_;
  int64_t safe_terms_ = 1;
  std::optional<CentroidCeilings> ceilings_;
};

}  // namespace ratesynth::cluster
