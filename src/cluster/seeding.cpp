#include <limits>
#include <numeric>

#include "cluster/distance_kernels.hpp"
#include "cluster/points.hpp"
#include "ratesynth/core/portable_math.hpp"

namespace ratesynth::cluster {
namespace {

/// A round adds at most one seed for this many chosen before it, so that the distances it draws by
/// are nearly those that one seed at a time would see.
constexpr int32_t seeds_for_each_new_one = 6;

/// Points that every rank holds, in the order they were drawn.
struct Candidates {
  Buffer<int32_t> message;
  std::vector<Coordinates> points;
  /// From each to its nearest seed.
  std::vector<int32_t> distances;
};

class Seeding {
 public:
  Seeding(Collective& ranks, Points& points, uint64_t seed)
      : ranks_(ranks),
        points_(points),
        random_(seed, Purpose("k-means seeds"), 0),
        nearest_seed_(points.size()),
        // Equal weights make the first seed a uniform draw.
        distances_(points.size(), 1),
        improvers_(points.size(), ~uint64_t{0}) {}

  int32_t seeds() const { return seeds_; }
  std::vector<int32_t>& nearest_seed() { return nearest_seed_; }

  /// Adds up to `wanted` seeds, each the best of `trials` draws. False if every point is a seed.
  bool add_round(int32_t wanted, int32_t trials) {
    const Candidates candidates = draw(wanted * trials);
    if (candidates.points.empty()) return false;
    if (seeds_ == 0) {
      std::ranges::fill(distances_, std::numeric_limits<int32_t>::max());
      adopt(candidates, {0});
    } else {
      adopt(candidates, choose(candidates, gains_of(candidates.points), trials));
    }
    return true;
  }

 private:
  /// Draws points in proportion to their squared distance from the nearest seed.
  Candidates draw(int32_t count) {
    std::vector<int64_t> weight_through(distances_.size());
    std::inclusive_scan(distances_.begin(), distances_.end(), weight_through.begin(), std::plus(),
                        int64_t{0});
    const auto weights = gather_offsets(ranks_, distances_.empty() ? 0 : weight_through.back());
    if (weights.back() == 0) return {};

    const Range own_weight{weights[ranks_.rank()], weights[ranks_.rank() + 1]};
    std::vector<int32_t> mine;
    for (int32_t candidate = 0; candidate < count; ++candidate) {
      const int64_t target = random_.below(weights.back());
      if (!own_weight.contains(target)) continue;
      const int64_t point = std::ranges::upper_bound(weight_through, target - own_weight.begin) -
                            weight_through.begin();
      const Coordinates coordinates = points_.coordinates(point);
      mine.insert(mine.end(),
                  {candidate, distances_[point], static_cast<int32_t>(coordinates.size())});
      mine.insert(mine.end(), coordinates.begin(), coordinates.end());
    }

    Candidates candidates{gather_all(ranks_, mine).values, std::vector<Coordinates>(count),
                          std::vector<int32_t>(count)};
    const Buffer<int32_t>& all = candidates.message;
    for (size_t at = 0; at < all.size(); at += 3 + all[at + 2]) {
      candidates.distances[all[at]] = all[at + 1];
      candidates.points[all[at]] = Coordinates(all.data() + at + 3, all[at + 2]);
    }
    return candidates;
  }

  /// Calls `use(point, first probe, number of probes, distances)` for the points that are `wanted`.
  template <class Wanted, class Use>
  void measure(std::span<const Coordinates> probes, Wanted wanted, Use use) {
    std::array<int32_t, probe_count> distances{};
    for (int32_t first = 0; first < std::ssize(probes); first += probe_count) {
      const auto count = std::min<int32_t>(probe_count, std::ssize(probes) - first);
      points_.set_probes(probes.subspan(first, count));
      for (int64_t point = 0; point < std::ssize(distances_); ++point) {
        if (!wanted(point)) continue;
        points_.probe_distances(point, distances.data());
        use(point, first, count, distances.data());
      }
    }
  }

  /// How much each candidate would lower the summed distance.
  std::vector<int64_t> gains_of(std::span<const Coordinates> candidates) {
    std::vector<int64_t> gains(round_up(std::ssize(candidates), probe_count));
    std::ranges::fill(improvers_, 0);
    const auto every_point = [](int64_t) { return true; };
    measure(candidates, every_point,
            [&](int64_t point, int32_t first, int32_t, const int32_t* distances) {
              improvers_[point] |= add_gains(distances, distances_[point], &gains[first]);
            });
    gains.resize(candidates.size());
    ranks_.allreduce(gains, Reduction::sum);
    return gains;
  }

  /// Which candidates become seeds.
  std::vector<int32_t> choose(const Candidates& candidates, const std::vector<int64_t>& gains,
                              int32_t trials) {
    std::vector<int32_t> order(gains.size());
    std::iota(order.begin(), order.end(), 0);
    std::vector<int32_t> chosen;
    for (auto group = order.begin(); group != order.end(); group += trials) {
      std::stable_sort(group, group + trials, [&](int a, int b) { return gains[a] > gains[b]; });
      // Rejection corrects the draw for the seeds that this round has already added.
      const auto kept = std::find_if(group, group + trials, [&](int32_t candidate) {
        const int64_t clearance = random_.below(candidates.distances[candidate]);
        return std::ranges::all_of(chosen, [&](int32_t seed) {
          return points_.distance(candidates.points[seed], candidates.points[candidate]) >
                 clearance;
        });
      });
      if (kept != group + trials) chosen.push_back(*kept);
    }
    return chosen;
  }

  void adopt(const Candidates& candidates, const std::vector<int32_t>& chosen) {
    std::vector<Coordinates> seeds;
    uint64_t chosen_bits = 0;
    for (const int32_t candidate : chosen) {
      seeds.push_back(candidates.points[candidate]);
      chosen_bits |= uint64_t{1} << candidate % probe_count;
    }
    const auto may_improve = [&](int64_t point) { return (improvers_[point] & chosen_bits) != 0; };
    measure(seeds, may_improve,
            [&](int64_t point, int32_t first, int32_t count, const int32_t* distances) {
              const int32_t* nearest = std::min_element(distances, distances + count);
              if (*nearest >= distances_[point]) return;
              distances_[point] = *nearest;
              nearest_seed_[point] = seeds_ + first + static_cast<int32_t>(nearest - distances);
            });
    seeds_ += static_cast<int32_t>(seeds.size());
  }

  Collective& ranks_;
  Points& points_;
  RandomStream random_;
  int32_t seeds_ = 0;
  std::vector<int32_t> nearest_seed_;
  std::vector<int32_t> distances_;
  /// For each point, bit `candidate % probe_count` is set if that candidate is nearer than its
  /// seed.
  std::vector<uint64_t> improvers_;
};

/// Small clusters seldom change. Numbered together, they form groups that Lloyd's loop can skip.
void number_by_size(Clustering& clustering) {
  const std::vector<int64_t> sizes = clustering.sizes;
  std::vector<int32_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int32_t a, int32_t b) { return sizes[a] > sizes[b]; });
  std::vector<int32_t> number(sizes.size());
  for (int32_t place = 0; place < std::ssize(order); ++place) {
    number[order[place]] = place;
    clustering.sizes[place] = sizes[order[place]];
  }
  for (int32_t& cluster : clustering.cluster_of) cluster = number[cluster];
}

}  // namespace

Clustering seed_clusters(Collective& ranks, Points& points, const KMeansOptions& options,
                         Log& log) {
  const int32_t trials = 2 + static_cast<int32_t>(portable_log(options.clusters));
  Seeding seeding(ranks, points, options.seed);
  while (seeding.seeds() < options.clusters) {
    const int32_t wanted =
        std::clamp(seeding.seeds() / seeds_for_each_new_one, 1, options.clusters - seeding.seeds());
    if (!seeding.add_round(wanted, trials)) break;
    log.progress(seeding.seeds(), options.clusters, "seeds");
  }

  Clustering clustering;
  clustering.cluster_of = std::move(seeding.nearest_seed());
  clustering.sizes.resize(seeding.seeds());
  for (const int32_t cluster : clustering.cluster_of) ++clustering.sizes[cluster];
  ranks.allreduce(clustering.sizes, Reduction::sum);
  number_by_size(clustering);
  return clustering;
}

}  // namespace ratesynth::cluster
