#include "cluster/distance_kernels.hpp"

#include <bit>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cluster/distance_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratesynth::cluster::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<int32_t, group_size> integers;
constexpr hn::CappedTag<double, group_size> reals;
constexpr int integer_lanes = hn::MaxLanes(integers);
constexpr int real_lanes = hn::MaxLanes(reals);

/// How many of `items`, at most 255, each probe has.
HWY_INLINE void count_shared_items(Coordinates items, const uint64_t* probes_with_item,
                                   uint8_t* HWY_RESTRICT shared) {
#if HWY_TARGET == HWY_SCALAR
  std::fill_n(shared, probe_count, 0);
  for (const int32_t item : items) {
    for (uint64_t probes = probes_with_item[item]; probes != 0; probes &= probes - 1) {
      ++shared[std::countr_zero(probes)];
    }
  }
#else
  constexpr hn::CappedTag<uint8_t, probe_count> bytes;
  for (size_t probe = 0; probe < probe_count; probe += hn::Lanes(bytes)) {
    const auto* bits = reinterpret_cast<const uint8_t*>(probes_with_item) + probe / 8;
    auto sums = hn::Zero(bytes);
#pragma GCC unroll 4
    for (const int32_t item : items) {
      sums = hn::Sub(sums, hn::VecFromMask(bytes, hn::LoadMaskBits(bytes, bits + item * 8L)));
    }
    hn::StoreU(sums, bytes, shared + probe);
  }
#endif
}

void binary_probe_distances(Coordinates row, const uint64_t* probes_with_item,
                            const int32_t* HWY_RESTRICT probe_degrees,
                            int32_t* HWY_RESTRICT distances) {
  const auto degree = static_cast<int32_t>(row.size());
  for (int probe = 0; probe < probe_count; ++probe) {
    distances[probe] = degree + probe_degrees[probe];
  }
  for (int32_t first = 0; first < degree; first += 255) {
    uint8_t shared[probe_count];
    count_shared_items(row.subspan(first, std::min(255, degree - first)), probes_with_item, shared);
    for (int probe = 0; probe < probe_count; probe += integer_lanes) {
      const auto both = hn::PromoteTo(
          integers, hn::LoadU(hn::Rebind<uint8_t, decltype(integers)>(), shared + probe));
      hn::StoreU(hn::Sub(hn::LoadU(integers, distances + probe), hn::Add(both, both)), integers,
                 distances + probe);
    }
  }
}

void dense_probe_distances(Coordinates point, const float* probes, const int32_t* probe_squares,
                           int32_t* distances) {
  // A float holds the sum of so many products exactly.
  constexpr size_t exact_terms = 16;
  constexpr int vectors = probe_count / integer_lanes;
  constexpr hn::RebindToFloat<decltype(integers)> floats;
  int32_t square = 0;
  for (const int32_t coordinate : point) square += coordinate * coordinate;
  for (int probe = 0; probe < probe_count; ++probe)
    distances[probe] = square + probe_squares[probe];
  for (size_t first = 0; first < point.size(); first += exact_terms) {
    hn::Vec<decltype(floats)> dots[vectors];
#pragma GCC unroll 8
    for (auto& dot : dots) dot = hn::Zero(floats);
    for (size_t axis = first; axis < std::min(first + exact_terms, point.size()); ++axis) {
      const auto twice = hn::Set(floats, static_cast<float>(2 * point[axis]));
#pragma GCC unroll 8
      for (int part = 0; part < vectors; ++part)
        dots[part] =
            hn::MulAdd(twice, hn::LoadU(floats, probes + axis * probe_count + part * integer_lanes),
                       dots[part]);
    }
#pragma GCC unroll 8
    for (int part = 0; part < vectors; ++part) {
      int32_t* const place = distances + part * integer_lanes;
      hn::StoreU(hn::Sub(hn::LoadU(integers, place), hn::NearestInt(dots[part])), integers, place);
    }
  }
}

uint64_t add_gains(const int32_t* HWY_RESTRICT distances, int32_t nearest,
                   int64_t* HWY_RESTRICT gains) {
  uint64_t nearer = 0;
  for (int probe = 0; probe < probe_count; ++probe) {
    gains[probe] += std::max(0, nearest - distances[probe]);
  }
  for (int probe = 0; probe < probe_count; probe += integer_lanes) {
    std::array<uint8_t, 8> bits{};
    hn::StoreMaskBits(integers,
                      hn::Lt(hn::LoadU(integers, distances + probe), hn::Set(integers, nearest)),
                      bits.data());
    nearer |= static_cast<uint64_t>(bits[0] | bits[1] << 8) << probe;
  }
  return nearer;
}

HWY_INLINE GroupNearest two_nearest(const double* distances, int32_t group) {
  const auto far = hn::Set(reals, std::numeric_limits<double>::infinity());
  auto least = far;
  for (int lane = 0; lane < group_size; lane += real_lanes) {
    least = hn::Min(least, hn::LoadU(reals, distances + lane));
  }
  least = hn::MinOfLanes(reals, least);

  auto place = far;
  for (int lane = 0; lane < group_size; lane += real_lanes) {
    const auto is_least = hn::Eq(hn::LoadU(reals, distances + lane), least);
    place = hn::Min(place, hn::IfThenElse(is_least, hn::Iota(reals, lane), far));
  }
  place = hn::MinOfLanes(reals, place);

  auto second = far;
  for (int lane = 0; lane < group_size; lane += real_lanes) {
    const auto is_taken = hn::Eq(hn::Iota(reals, lane), place);
    second = hn::Min(second, hn::IfThenElse(is_taken, far, hn::LoadU(reals, distances + lane)));
  }
  return {group * group_size + static_cast<int32_t>(hn::GetLane(place)), hn::GetLane(least),
          hn::GetLane(hn::MinOfLanes(reals, second))};
}

/// One pass over the row serves `Groups` groups, whose sums stay in registers.
template <int Groups>
HWY_INLINE void nearest_binary_batch(Coordinates row, const BinaryCentroids& centroids,
                                     const int32_t* groups, GroupNearest* results) {
  constexpr int width = Groups * group_size;
  const auto cluster_at = [&](int place) {
    return groups[place / group_size] * group_size + place % group_size;
  };
  double dots[width] = {};
  for (int64_t first = 0; first < std::ssize(row); first += centroids.safe_terms) {
    hn::Vec<decltype(integers)> sums[width / integer_lanes];
    for (auto& sum : sums) sum = hn::Zero(integers);
    for (const int32_t item :
         row.subspan(first, std::min(centroids.safe_terms, std::ssize(row) - first))) {
      const auto* counts =
          reinterpret_cast<const int32_t*>(centroids.counts) + item * centroids.stride;
      for (int place = 0; place < width; place += integer_lanes) {
        auto& sum = sums[place / integer_lanes];
        sum = hn::Add(sum, hn::LoadU(integers, counts + cluster_at(place)));
      }
    }
    int32_t totals[width];
    for (int place = 0; place < width; place += integer_lanes) {
      hn::StoreU(sums[place / integer_lanes], integers, totals + place);
    }
    for (int place = 0; place < width; ++place) dots[place] += totals[place];
  }

  const auto degree = hn::Set(reals, static_cast<double>(row.size()));
  for (int place = 0; place < width; place += real_lanes) {
    const auto apart = hn::Add(degree, hn::LoadU(reals, centroids.norms + cluster_at(place)));
    const auto shared = hn::Mul(hn::LoadU(reals, dots + place),
                                hn::LoadU(reals, centroids.scales + cluster_at(place)));
    hn::StoreU(hn::Max(hn::Sub(apart, shared), hn::Zero(reals)), reals, dots + place);
  }
  for (int group = 0; group < Groups; ++group) {
    results[group] = two_nearest(dots + group * group_size, groups[group]);
  }
}

void nearest_binary_centroids(Coordinates row, const BinaryCentroids& centroids,
                              std::span<const int32_t> groups, GroupNearest* results) {
  size_t done = 0;
  for (; done + 4 <= groups.size(); done += 4) {
    nearest_binary_batch<4>(row, centroids, &groups[done], results + done);
  }
  if (done + 2 <= groups.size()) {
    nearest_binary_batch<2>(row, centroids, &groups[done], results + done);
    done += 2;
  }
  if (done < groups.size()) nearest_binary_batch<1>(row, centroids, &groups[done], results + done);
}

void highest_in_groups(const uint32_t* counts, std::span<const float> scales, uint32_t* highest) {
  constexpr hn::Rebind<float, decltype(integers)> floats;
  for (size_t first = 0; first < scales.size(); first += group_size) {
    auto most = hn::Zero(floats);
    for (size_t at = first; at < first + group_size; at += integer_lanes) {
      const auto count = hn::LoadU(integers, reinterpret_cast<const int32_t*>(counts) + at);
      most = hn::Max(most, hn::Mul(hn::ConvertTo(floats, count), hn::LoadU(floats, &scales[at])));
    }
    *highest++ = static_cast<uint32_t>(hn::GetLane(hn::Ceil(hn::MaxOfLanes(floats, most))));
  }
}

void sum_columns(Coordinates items, const uint32_t* table, int64_t stride, int32_t* sums) {
  for (int lane = 0; lane < group_size; lane += integer_lanes) {
    const auto* column = reinterpret_cast<const int32_t*>(table) + lane;
    auto sum = hn::Zero(integers);
    for (const int32_t item : items)
      sum = hn::Add(sum, hn::LoadU(integers, column + item * stride));
    hn::StoreU(sum, integers, sums + lane);
  }
}

void nearest_dense_centroids(Coordinates point, const double* centroids,
                             std::span<const int32_t> groups, GroupNearest* results) {
  for (const int32_t group : groups) {
    const double* axes = centroids + group * point.size() * group_size;
    double distances[group_size];
    for (int lane = 0; lane < group_size; lane += real_lanes) {
      auto sum = hn::Zero(reals);
      for (size_t axis = 0; axis < point.size(); ++axis) {
        const auto gap =
            hn::Sub(hn::Set(reals, point[axis]), hn::LoadU(reals, axes + axis * group_size + lane));
        sum = hn::Add(sum, hn::Mul(gap, gap));
      }
      hn::StoreU(sum, reals, distances + lane);
    }
    *results++ = two_nearest(distances, group);
  }
}

}  // namespace ratesynth::cluster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::cluster {

HWY_EXPORT(binary_probe_distances);
HWY_EXPORT(dense_probe_distances);
HWY_EXPORT(nearest_binary_centroids);
HWY_EXPORT(highest_in_groups);
HWY_EXPORT(sum_columns);
HWY_EXPORT(nearest_dense_centroids);
HWY_EXPORT(add_gains);

void binary_probe_distances(Coordinates row, const uint64_t* probes_with_item,
                            const int32_t* probe_degrees, int32_t* distances) {
  HWY_DYNAMIC_DISPATCH(binary_probe_distances)(row, probes_with_item, probe_degrees, distances);
}

void dense_probe_distances(Coordinates point, const float* probes, const int32_t* probe_squares,
                           int32_t* distances) {
  HWY_DYNAMIC_DISPATCH(dense_probe_distances)(point, probes, probe_squares, distances);
}

void nearest_binary_centroids(Coordinates row, const BinaryCentroids& centroids,
                              std::span<const int32_t> groups, GroupNearest* results) {
  HWY_DYNAMIC_DISPATCH(nearest_binary_centroids)(row, centroids, groups, results);
}

void highest_in_groups(const uint32_t* counts, std::span<const float> scales, uint32_t* highest) {
  HWY_DYNAMIC_DISPATCH(highest_in_groups)(counts, scales, highest);
}

void sum_columns(Coordinates items, const uint32_t* table, int64_t stride, int32_t* sums) {
  HWY_DYNAMIC_DISPATCH(sum_columns)(items, table, stride, sums);
}

void nearest_dense_centroids(Coordinates point, const double* centroids,
                             std::span<const int32_t> groups, GroupNearest* results) {
  HWY_DYNAMIC_DISPATCH(nearest_dense_centroids)(point, centroids, groups, results);
}

uint64_t add_gains(const int32_t* distances, int32_t nearest, int64_t* gains) {
  return HWY_DYNAMIC_DISPATCH(add_gains)(distances, nearest, gains);
}

}  // namespace ratesynth::cluster
#endif
