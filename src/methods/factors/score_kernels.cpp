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

void round_user_vector(std::span<const float> vector, float scale, uint32_t* HWY_RESTRICT pairs) {
  constexpr hn::Rebind<uint8_t, Wholes> bytes;
  for (size_t first = 0; first < vector.size(); first += lane_block) {
    std::array<uint8_t, lane_block> whole;
    for (size_t place = 0; place < lane_block; place += hn::Lanes(reals)) {
      const auto scaled =
          add_product(hn::Set(reals, user_offset), scale, hn::LoadU(reals, &vector[first + place]));
      const auto bounded = hn::Min(hn::Max(scaled, hn::Zero(reals)), hn::Set(reals, 255));
      hn::StoreU(hn::DemoteTo(bytes, hn::NearestInt(bounded)), bytes, &whole[place]);
    }
    for (const uint32_t pair : std::bit_cast<std::array<uint16_t, lane_block / 2>>(whole))
      *pairs++ = pair | pair << 16;
  }
}

void draw_noise(const sampling::UserKeys& keys, int64_t count, Key* noise) {
  for (size_t place = 0; place < key_block; place += hn::Lanes(wholes)) {
    const auto counters = scatter(counting_from(place));
    for (int64_t user = 0; user < count; ++user) {
      const auto drawn = logistic_noise(counters, {keys.words(0)[user], keys.words(1)[user]});
      hn::Store(hn::DemoteTo(few_keys, drawn), few_keys, noise + user * key_block + place);
    }
  }
}

/// Lane by lane, the saturated dot product of a user's pair of bytes and an embedding's.
HWY_INLINE Shorts dot_pairs(uint32_t user, Shorts embeddings) {
#if HWY_TARGET == HWY_AVX3
  return {_mm512_maddubs_epi16(_mm512_set1_epi32(static_cast<int32_t>(user)), embeddings.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_maddubs_epi16(_mm256_set1_epi32(static_cast<int32_t>(user)), embeddings.raw)};
#else
  const auto low = hn::ShiftRight<8>(hn::ShiftLeft<8>(embeddings));
  return hn::SaturatedAdd(hn::Mul(low, hn::Set(shorts, user & 0xFF)),
                          hn::Mul(hn::ShiftRight<8>(embeddings), hn::Set(shorts, user >> 24)));
#endif
}

void score_columns(const EmbeddingColumns& columns, const ScoredUsers& shared) {
  // A copy, which the compiler knows that no store changes.
  const ScoredUsers users = shared;
  const size_t size = columns.size();
  const size_t head = columns.head;
  const size_t pairs = columns.factor_pairs;
  for (size_t column = 0; column < size; column += hn::Lanes(shorts)) {
    const int16_t* vectors =
        &columns.vectors[column / key_block * key_block * pairs + column % key_block];
    Shorts sums[scored_users];
#pragma GCC unroll 8
    for (auto& sum : sums) sum = hn::Load(shorts, &columns.starts[column]);
    for (size_t pair = 0; pair < pairs; ++pair) {
      const auto vector = hn::Load(shorts, vectors + pair * key_block);
#pragma GCC unroll 8
      for (int user = 0; user < scored_users; ++user)
        sums[user] = hn::Add(sums[user], dot_pairs(users.vectors[user][pair], vector));
    }
    const auto biases = hn::Load(shorts, &columns.biases[column]);
#pragma GCC unroll 8
    for (int user = 0; user < scored_users; ++user) {
      if (users.affinities != nullptr)
        hn::Store(sums[user], shorts, users.affinities + user * size + column);
      const auto half = hn::SaturatedAdd(sums[user], biases);
      const auto score = hn::SaturatedAdd(half, half);
      if (column < head) {
        const auto key =
            hn::SaturatedAdd(score, hn::Load(shorts, users.noise + user * key_block + column));
        hn::Store(hn::Max(key, hn::Set(shorts, padding_key + 1)), shorts,
                  users.head_keys[user] + column);
      } else {
        hn::Store(score, shorts, users.group_scores + user * (size - head) + column - head);
      }
    }
  }
}

void rate_items(const RatingTerms& shared, std::span<const int32_t> items, float* values) {
  // A copy, which the compiler knows that no store changes.
  const RatingTerms terms = shared;
  // Whole vectors of columns cost less than fetching five terms for each item.
  for (int64_t column = 0; column < terms.columns; column += hn::Lanes(reals)) {
    const auto affinity = hn::PromoteTo(wholes, hn::Load(few_keys, terms.affinities + column));
    auto sum = add_product(hn::Set(reals, terms.leniency), terms.affinity_weight,
                           hn::ConvertTo(reals, affinity));
    for (int32_t factor = 0; factor < rating_factors; ++factor) {
      sum = add_product(sum, terms.user_factors[factor],
                        hn::Load(reals, terms.factors + factor * terms.columns + column));
    }
    hn::Store(sum, reals, terms.sums + column);
  }
  // Plain loads fetch the rest, since gathers take several times as long on many processors.
  for (size_t place = 0; place < items.size(); ++place) {
    const ItemTerms own = terms.items[items[place]];
    values[place] = terms.sums[own.column] + own.quality;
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
HWY_EXPORT(round_user_vector);
HWY_EXPORT(draw_noise);
HWY_EXPORT(score_columns);
HWY_EXPORT(rate_items);

void draw_traits(const float* gaussian, int32_t factor_count, int32_t dimensions, float log_degree,
                 NoiseKey noise_key, float* traits) {
  HWY_DYNAMIC_DISPATCH(draw_traits)
  (gaussian, factor_count, dimensions, log_degree, noise_key, traits);
}

void round_user_vector(std::span<const float> vector, float scale, uint32_t* pairs) {
  HWY_DYNAMIC_DISPATCH(round_user_vector)(vector, scale, pairs);
}

void draw_noise(const sampling::UserKeys& keys, int64_t count, Key* noise) {
  HWY_DYNAMIC_DISPATCH(draw_noise)(keys, count, noise);
}

void score_columns(const EmbeddingColumns& columns, const ScoredUsers& users) {
  HWY_DYNAMIC_DISPATCH(score_columns)(columns, users);
}

void rate_items(const RatingTerms& terms, std::span<const int32_t> items, float* values) {
  HWY_DYNAMIC_DISPATCH(rate_items)(terms, items, values);
}

}  // namespace ratesynth::methods::factors
#endif
