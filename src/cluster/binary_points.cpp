#include "cluster/binary_points.hpp"

#include <cmath>

#include "cluster/distance_kernels.hpp"
#include "ratesynth/core/node_rows.hpp"

namespace ratesynth::cluster {
namespace {

constexpr int32_t no_cluster = -1;

}  // namespace

BinaryPoints::BinaryPoints(Collective& ranks, const Reference& reference, int32_t clusters)
    : ranks_(ranks),
      rows_(reference.rows),
      total_interactions_(reference.total_interactions),
      stride_(round_up(clusters, group_size)),
      nodes_(reduce(ranks, ranks.node().rank() == 0 ? 1 : 0)),
      slices_(share_items(count_items(ranks, rows_), ranks.node().size())),
      probes_with_item_(NodeTables(ranks).zeros<uint64_t>(rows_.item_count)) {
  counts_ = ranks.allocate_on_node(stride_ * rows_.item_count);
  // Each update reads the whole table, which pays only if the rows would read it several times.
  if (stride_ > 4 * group_size && total_interactions_ / 8 > rows_.item_count) {
    ceilings_.emplace(ranks, rows_.item_count, stride_ / group_size);
  }
}

int32_t BinaryPoints::distance(Coordinates a, Coordinates b) const {
  size_t shared = 0;
  for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    const int32_t left = a[i], right = b[j];
    shared += left == right;
    i += left <= right;
    j += right <= left;
  }
  return static_cast<int32_t>(a.size() + b.size() - 2 * shared);
}

void BinaryPoints::set_probes(std::span<const Coordinates> probes) {
  for (size_t probe = 0; probe < probes.size(); ++probe)
    probe_degrees_[probe] = static_cast<int32_t>(probes[probe].size());
  barrier(ranks_.node());
  for (const int32_t item : std::exchange(probe_items_, {})) probes_with_item_[item] = 0;
  for (size_t probe = 0; probe < probes.size(); ++probe) {
    for (const int32_t item : within_slice(probes[probe], ranks_.node().rank())) {
      probe_items_.push_back(item);
      probes_with_item_[item] |= uint64_t{1} << probe;
    }
  }
  barrier(ranks_.node());
}

void BinaryPoints::probe_distances(int64_t point, int32_t* distances) const {
  binary_probe_distances(rows_.row(point), probes_with_item_.data(), probe_degrees_.data(),
                         distances);
}

Range BinaryPoints::own_items() const {
  const int rank = ranks_.node().rank();
  return {slices_[rank], slices_[rank + 1]};
}

Coordinates BinaryPoints::within_slice(Coordinates row, int slice) const {
  return {std::ranges::lower_bound(row, slices_[slice]),
          std::ranges::lower_bound(row, slices_[slice + 1])};
}

void BinaryPoints::set_clusters(std::span<const int32_t> cluster_of,
                                std::span<const int64_t> sizes) {
  Collective& node = ranks_.node();
  std::fill_n(counts_.get() + own_items().begin * stride_, own_items().size() * stride_, 0);
  squared_counts_.assign(sizes.size(), 0);
  if (sends_rows(total_interactions_)) {
    std::vector<Move> moves(cluster_of.size());
    for (int64_t user = 0; user < rows_.users(); ++user)
      moves[user] = {user, no_cluster, cluster_of[user]};
    exchange_moves(moves);
    return set_sizes(sizes);
  }
  // The node's ranks pass the slices round, so no two write one count and none needs an atomic.
  for (int turn = 0; turn < node.size(); ++turn) {
    if (turn > 0) barrier(node);
    const int slice = (node.rank() + turn) % node.size();
    for (int64_t user = 0; user < rows_.users(); ++user) {
      const int32_t cluster = cluster_of[user];
      for (const int32_t item : within_slice(rows_.row(user), slice)) ++count(item, cluster);
    }
  }
  ranks_.sum_across_nodes({reinterpret_cast<uint64_t*>(counts_.get()),
                           static_cast<size_t>(stride_ * rows_.item_count / 2)});
  for (auto [item, end] = own_items(); item < end; ++item) {
    const uint32_t* counts = &count(item, 0);
    for (size_t cluster = 0; cluster < sizes.size(); ++cluster) {
      squared_counts_[cluster] += static_cast<int64_t>(uint64_t{counts[cluster]} * counts[cluster]);
    }
  }
  node.allreduce(squared_counts_, Reduction::sum);
  set_sizes(sizes);
}

bool BinaryPoints::sends_rows(int64_t moved_items) const {
  // Every node applies every move. Counting afresh is shared out, but nodes must sum their tables.
  return moved_items <= total_interactions_ / (8 * nodes_) ||
         (nodes_ > 1 && moved_items <= stride_ * rows_.item_count);
}

void BinaryPoints::exchange_moves(std::span<const Move> moves) {
  std::vector<int32_t> mine;
  for (const Move& move : moves) {
    const Coordinates row = rows_.row(move.point);
    mine.insert(mine.end(), {move.from, move.to, rows_.degree(move.point)});
    mine.insert(mine.end(), row.begin(), row.end());
  }
  const LookupTable<int32_t> all = gather_on_node(ranks_, mine);

  std::vector<int64_t> growth(squared_counts_.size());
  for (size_t at = 0; at < all.size(); at += 3 + all[at + 2]) {
    const int32_t from = all[at], to = all[at + 1];
    const Coordinates row(all.data() + at + 3, all[at + 2]);
    for (const int32_t item : within_slice(row, ranks_.node().rank())) {
      if (from != no_cluster) growth[from] -= 2 * int64_t{--count(item, from)} + 1;
      growth[to] += 2 * int64_t{count(item, to)++} + 1;
    }
  }
  ranks_.node().allreduce(growth, Reduction::sum);
  for (size_t cluster = 0; cluster < growth.size(); ++cluster) {
    squared_counts_[cluster] += growth[cluster];
  }
}

std::vector<double> BinaryPoints::apply_moves(std::span<const Move> moves,
                                              std::span<const int32_t> cluster_of,
                                              std::span<const int64_t> sizes) {
  // For each cluster, its old counts times their change; last, the number of items that move.
  std::vector<int64_t> changes(sizes.size() + 1);
  for (const Move& move : moves) {
    for (const int32_t item : rows_.row(move.point)) {
      changes[move.from] -= count(item, move.from);
      changes[move.to] += count(item, move.to);
    }
    changes.back() += rows_.degree(move.point);
  }
  ranks_.allreduce(changes, Reduction::sum);

  const std::vector<int64_t> old_sizes = sizes_;
  const std::vector<int64_t> old_squares = squared_counts_;
  if (sends_rows(changes.back())) {
    exchange_moves(moves);
    set_sizes(sizes);
  } else {
    set_clusters(cluster_of, sizes);
  }

  std::vector<double> drifts(sizes.size());
  for (size_t k = 0; k < sizes.size(); ++k) {
    const auto before = static_cast<double>(old_sizes[k]), after = static_cast<double>(sizes[k]);
    if (before == 0 || after == 0) continue;
    const double squares = static_cast<double>(old_squares[k]) / (before * before) + norms_[k];
    const double cross = static_cast<double>(old_squares[k] + changes[k]) / (before * after);
    // The margin covers the rounding of a difference of nearly equal numbers.
    drifts[k] = std::sqrt(std::max(0.0, squares - 2 * cross) + 1e-14 * squares);
  }
  return drifts;
}

void BinaryPoints::set_sizes(std::span<const int64_t> sizes) {
  sizes_.assign(sizes.begin(), sizes.end());
  norms_.assign(stride_, std::numeric_limits<double>::infinity());
  scales_.assign(stride_, 0);
  for (size_t cluster = 0; cluster < sizes.size(); ++cluster) {
    if (sizes[cluster] == 0) continue;
    const auto users = static_cast<double>(sizes[cluster]);
    norms_[cluster] = static_cast<double>(squared_counts_[cluster]) / (users * users);
    scales_[cluster] = 2 / users;
  }
  safe_terms_ = std::max<int64_t>(1, std::numeric_limits<int32_t>::max() / std::ranges::max(sizes));
  if (ceilings_) ceilings_->update(ranks_.node(), centroids());
}

BinaryCentroids BinaryPoints::centroids() const {
  return {counts_.get(), stride_, norms_.data(), scales_.data(), safe_terms_};
}

void BinaryPoints::raise_bounds(int64_t point, std::span<float> bounds) const {
  if (ceilings_) ceilings_->raise_bounds(rows_.row(point), bounds);
}

void BinaryPoints::close_cluster(int32_t cluster) {
  norms_[cluster] = std::numeric_limits<double>::infinity();
}

void BinaryPoints::nearest_in_groups(int64_t point, std::span<const int32_t> groups,
                                     GroupNearest* results) const {
  nearest_binary_centroids(rows_.row(point), centroids(), groups, results);
}

double BinaryPoints::inertia() const {
  auto total = static_cast<double>(total_interactions_);
  for (size_t cluster = 0; cluster < sizes_.size(); ++cluster) {
    if (sizes_[cluster] == 0) continue;
    total -= static_cast<double>(squared_counts_[cluster]) / static_cast<double>(sizes_[cluster]);
  }
  return std::max(0.0, total);
}

}  // namespace ratesynth::cluster
