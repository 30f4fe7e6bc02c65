#include "methods/factors/sampler_kernels.hpp"

#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/factors/score_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "methods/factors/noise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::methods::factors::HWY_NAMESPACE {

void draw_traits(const float* gaussian, int32_t factor_count, int32_t dimensions, float log_degree,
                 NoiseKey noise_key, float* traits) {
  const size_t most_traits = padded(factor_count + rating_traits);
  const size_t row = padded(dimensions);
  // Two triangles are near enough to a normal for a user vector, and have no far tails.
  alignas(64) std::array<float, padded(most_factors + rating_traits)> normals;
  for (size_t trait = 0; trait < row; trait += hn::Lanes(reals)) {
    const auto sum = hn::Add(triangle(counting_from(trait), noise_key),
                             triangle(counting_from(most_traits + trait), noise_key));
    hn::Store(hn::Mul(sum, hn::Set(reals, 1 / (triangle_deviation * std::numbers::sqrt2_v<float>))),
              reals, &normals[trait]);
  }
  for (size_t trait = 0; trait < row; trait += hn::Lanes(reals)) {
    auto sum = add_product(hn::Load(reals, gaussian + trait), log_degree,
                           hn::Load(reals, gaussian + row + trait));
    for (int32_t column = 0; column < dimensions; ++column) {
      sum =
          add_product(sum, normals[column], hn::Load(reals, gaussian + (2 + column) * row + trait));
    }
    hn::StoreU(sum, reals, traits + trait);
  }
}

/// Lane by lane, the dot product of two `FactorPair`s.
HWY_INLINE hn::Vec<Wholes> dot_pairs(hn::Vec<Wholes> a, hn::Vec<Wholes> b) {
#if HWY_TARGET == HWY_SCALAR
  const auto left = std::bit_cast<FactorPair>(hn::GetLane(a));
  const auto right = std::bit_cast<FactorPair>(hn::GetLane(b));
  return hn::Set(wholes, left[0] * right[0] + left[1] * right[1]);
#else
  const hn::Repartition<int16_t, Wholes> halves;
  auto rest = hn::Zero(wholes);
  const auto products = hn::ReorderWidenMulAccumulate(
      wholes, hn::BitCast(halves, a), hn::BitCast(halves, b), hn::Zero(wholes), rest);
  return hn::RearrangeToOddPlusEven(products, rest);
#endif
}

void score_columns(const EmbeddingColumns& columns, const int32_t* user_vectors,
                   const NoiseKey* noise_keys, int32_t* HWY_RESTRICT keys,
                   float* HWY_RESTRICT affinities) {
  const size_t size = columns.size();
  const size_t head = columns.head;
  const size_t pairs = columns.factor_pairs;
  for (size_t column = 0; column < size; column += hn::Lanes(reals)) {
    const int32_t* vectors =
        &columns.vectors[column / lane_block * lane_block * pairs + column % lane_block];
    hn::Vec<Wholes> sums[scored_users];
    for (auto& sum : sums) sum = hn::Zero(wholes);
#pragma GCC unroll 4
    for (size_t pair = 0; pair < pairs; ++pair) {
      const auto vector = hn::Load(wholes, vectors + pair * lane_block);
      for (int user = 0; user < scored_users; ++user) {
        sums[user] =
            hn::Add(sums[user],
                    dot_pairs(hn::Set(wholes, user_vectors[pair * scored_users + user]), vector));
      }
    }
    for (int user = 0; user < scored_users && affinities != nullptr; ++user) {
      hn::Store(hn::ConvertTo(reals, sums[user]), reals, affinities + user * size + column);
    }
    const auto biases = hn::Load(wholes, &columns.biases[column]);
    for (auto& sum : sums) sum = hn::Add(hn::ShiftLeft<product_to_score>(sum), biases);
    if (column < head) {
      const auto counters = scatter(counting_from(column));
#pragma GCC unroll 8
      for (int user = 0; user < scored_users; ++user) {
        sums[user] = hn::Add(sums[user], logistic_noise(counters, noise_keys[user]));
      }
    }
    for (int user = 0; user < scored_users; ++user) {
      hn::Store(sums[user], wholes, keys + user * size + column);
    }
  }
}

void rate_items(const RatingTerms& shared, std::span<const int32_t> items, float* values) {
  // A copy, which the compiler knows that no store changes.
  const RatingTerms terms = shared;
  // Whole vectors of columns cost less than fetching five terms for each item.
  for (int64_t column = 0; column < terms.columns; column += hn::Lanes(reals)) {
    auto sum = add_product(hn::Set(reals, terms.leniency), terms.affinity_weight,
                           hn::Load(reals, terms.affinities + column));
    for (int32_t factor = 0; factor < rating_factors; ++factor) {
      sum = add_product(sum, terms.user_factors[factor],
                        hn::Load(reals, terms.factors + factor * terms.columns + column));
    }
    hn::Store(sum, reals, terms.affinities + column);
  }
  // Plain loads fetch the rest, since gathers take several times as long on many processors.
  for (size_t place = 0; place < items.size(); ++place) {
    const ItemTerms own = terms.items[items[place]];
    values[place] = terms.affinities[own.column] + own.quality;
  }
  for (size_t place = 0; place < items.size(); place += hn::Lanes(reals)) {
    const auto noise = triangle(hn::LoadU(wholes, &items[place]), terms.noise_key);
    const auto score =
        add_product(hn::LoadU(reals, values + place), terms.spread / triangle_deviation, noise);
    hn::StoreU(hn::Min(hn::Max(score, hn::Zero(reals)), hn::Set(reals, score_bins - 1)), reals,
               values + place);
  }
  for (float& value : std::span(values, items.size())) {
    value = terms.value_of_bin[static_cast<int32_t>(value)];
  }
}

}  // namespace ratesynth::methods::factors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::methods::factors {

HWY_EXPORT(draw_traits);
HWY_EXPORT(score_columns);
HWY_EXPORT(rate_items);

void draw_traits(const float* gaussian, int32_t factor_count, int32_t dimensions, float log_degree,
                 NoiseKey noise_key, float* traits) {
  HWY_DYNAMIC_DISPATCH(draw_traits)
  (gaussian, factor_count, dimensions, log_degree, noise_key, traits);
}

void score_columns(const EmbeddingColumns& columns, const int32_t* user_vectors,
                   const NoiseKey* noise_keys, int32_t* keys, float* affinities) {
  HWY_DYNAMIC_DISPATCH(score_columns)(columns, user_vectors, noise_keys, keys, affinities);
}

void rate_items(const RatingTerms& terms, std::span<const int32_t> items, float* values) {
  HWY_DYNAMIC_DISPATCH(rate_items)(terms, items, values);
}

}  // namespace ratesynth::methods::factors
#endif
