#include "cluster/assignment.hpp"

#include <cmath>
#include <limits>

#include "ratesynth/core/range.hpp"

namespace ratesynth::cluster {
namespace {

constexpr float unbounded = std::numeric_limits<float>::infinity();

// Bounds are floats to save memory, so every step pushes them outwards by more than it can round.
float rounded_up(float bound) { return bound * 1.000001F + 1e-5F; }
float rounded_down(float bound) { return bound * 0.999999F; }
float root_of(double squared) { return std::sqrt(static_cast<float>(squared)); }

}  // namespace

Assignment::Assignment(int64_t points, int64_t clusters)
    : groups_(static_cast<int32_t>(divide_up(clusters, group_size))),
      upper_(points, unbounded),
      lower_(points * groups_),
      cluster_drifts_(clusters),
      group_drifts_(groups_),
      measured_(groups_ + 1),
      results_(groups_) {}

void Assignment::note_drift(int32_t cluster, double drift) {
  cluster_drifts_[cluster] += rounded_up(static_cast<float>(drift));
  float& group_drift = group_drifts_[cluster / group_size];
  group_drift = std::max(group_drift, cluster_drifts_[cluster]);
}

void Assignment::forget(int64_t point) {
  upper_[point] = unbounded;
  std::fill_n(&lower_[point * groups_], groups_, 0);
}

size_t Assignment::list_groups_within(float reach, const float* lower) {
  size_t count = 1;
  for (int32_t group = 0; group < groups_; ++group) {
    measured_[count] = group;
    count += lower[group] <= reach && group != measured_[0];
  }
  return count;
}

int32_t Assignment::nearest_cluster(const Points& points, int64_t point, int32_t own) {
  float* lower = &lower_[point * groups_];
  float least_lower = unbounded;
  for (int32_t group = 0; group < groups_; ++group) {
    // In this order, std::max turns the NaN of infinity minus infinity into 0.
    lower[group] = std::max(0.0F, rounded_down(lower[group] - group_drifts_[group]));
    least_lower = std::min(least_lower, lower[group]);
  }
  upper_[point] = rounded_up(upper_[point] + cluster_drifts_[own]);
  if (upper_[point] < least_lower) return own;

  // The point's own group goes first, since it tightens the bound that rules out the others.
  measured_[0] = own / group_size;
  points.nearest_in_groups(point, {measured_.data(), 1}, results_.data());
  const float reach = rounded_up(root_of(results_[0].nearest));
  size_t count = list_groups_within(reach, lower);
  if (count > 3 && raising_credit_ > 0) {
    points.raise_bounds(point, {lower, static_cast<size_t>(groups_)});
    const size_t before = std::exchange(count, list_groups_within(reach, lower));
    raising_credit_ += static_cast<int64_t>(before - count) - 2;
  }
  if (count > 1) points.nearest_in_groups(point, {&measured_[1], count - 1}, &results_[1]);

  const GroupNearest& best =
      *std::min_element(results_.data(), results_.data() + count, [](auto& a, auto& b) {
        return a.nearest != b.nearest ? a.nearest < b.nearest : a.cluster < b.cluster;
      });
  for (size_t i = 0; i < count; ++i) {
    const GroupNearest& result = results_[i];
    lower[measured_[i]] = rounded_down(root_of(&result == &best ? result.second : result.nearest));
  }
  upper_[point] = rounded_up(root_of(best.nearest));
  return best.cluster;
}

std::vector<Move> Assignment::find_moves(const Points& points,
                                         std::span<const int32_t> cluster_of) {
  std::vector<Move> moves;
  raising_credit_ = 200;
  for (int64_t point = 0; point < std::ssize(cluster_of); ++point) {
    const int32_t nearest = nearest_cluster(points, point, cluster_of[point]);
    if (nearest != cluster_of[point]) moves.push_back({point, cluster_of[point], nearest});
  }
  std::ranges::fill(cluster_drifts_, 0);
  std::ranges::fill(group_drifts_, 0);
  return moves;
}

}  // namespace ratesynth::cluster
