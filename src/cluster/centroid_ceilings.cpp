#include "cluster/centroid_ceilings.hpp"

#include <cmath>

#include "ratesynth/core/range.hpp"

namespace ratesynth::cluster {
namespace {

/// A ceiling is at most 2 in these units and 1 more, so those of the longest row sum under 2^31.
constexpr float ceiling_unit = 1 << 14;
constexpr size_t longest_row = 1 << 15;

}  // namespace

CentroidCeilings::CentroidCeilings(Collective& ranks, int32_t items, int32_t groups)
    : items_(items),
      stride_(round_up(groups, group_size)),
      ceilings_(ranks.allocate_on_node(stride_ * items)),
      least_norms_(groups) {}

void CentroidCeilings::update(Collective& node, const BinaryCentroids& centroids) {
  std::vector<float> scales(centroids.stride);
  for (int64_t cluster = 0; cluster < centroids.stride; ++cluster) {
    // A little high, to stay a ceiling after rounding.
    scales[cluster] = static_cast<float>(centroids.scales[cluster]) * ceiling_unit * 1.000001F;
  }
  const Range own_items = even_share(items_, node.size(), node.rank());
  for (int64_t item = own_items.begin; item < own_items.end; ++item) {
    highest_in_groups(centroids.counts + item * centroids.stride, scales,
                      ceilings_.get() + item * stride_);
  }
  for (size_t group = 0; group < least_norms_.size(); ++group) {
    least_norms_[group] =
        std::ranges::min(std::span(centroids.norms + group * group_size, group_size));
  }
  barrier(node);
}

void CentroidCeilings::raise_bounds(Coordinates row, std::span<float> bounds) const {
  if (row.size() > longest_row) return;
  std::array<int32_t, group_size> sums{};
  for (size_t group = 0; group < bounds.size(); ++group) {
    if (group % group_size == 0) sum_columns(row, ceilings_.get() + group, stride_, sums.data());
    const double squared = static_cast<double>(row.size()) + least_norms_[group] -
                           sums[group % group_size] / double{ceiling_unit};
    const auto bound = static_cast<float>(std::sqrt(std::max(0.0, squared)) * 0.999999);
    bounds[group] = std::max(bounds[group], bound);
  }
}

}  // namespace ratesynth::cluster
