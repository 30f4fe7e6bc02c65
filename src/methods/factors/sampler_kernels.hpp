#pragma once

#include "ratesynth/core/huge_pages.hpp"
#include "ratesynth/core/random.hpp"
#include "ratesynth/methods/factor_format.hpp"

// The sampler's inner loops. Each gives the same bits on every vector path.

namespace ratesynth::methods::factors {

/// User vectors and vectors are rounded to whole numbers, in units of 1 / coordinate_unit, and no
/// longer than this. A user's products then sum exactly, and the sum fits a float.
constexpr float max_whole_length = 2047;
constexpr int32_t coordinate_unit = 1 << 6;
/// Two such coordinates, which travel as one `int32_t`: processors multiply and add a pair at once.
using FactorPair = std::array<int16_t, 2>;
/// Scores and keys are whole numbers, and rise by this much when the odds double. They are finer
/// than the products, to make ties rare.
constexpr int product_to_score = 2;
constexpr int32_t octave = coordinate_unit * coordinate_unit << product_to_score;
/// The bias of a column that is only padding. Every real key lies far above it.
constexpr int32_t padding_bias = -(1 << 28);
constexpr int32_t scored_users = 8;

/// What a user's noise is hashed from.
struct NoiseKey {
  uint32_t first = 0;
  uint32_t second = 0;
};

inline NoiseKey noise_key_from(RandomStream& random) {
  const uint64_t bits = random.bits();
  return {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
}

/// The embeddings in columns: the head, padded, and then the groups, padded.
struct EmbeddingColumns {
  int32_t head = 0;
  int32_t groups = 0;
  int32_t factor_pairs = 0;
  /// For each `lane_block` columns, a row of them for each pair of factors.
  LookupTable<int32_t> vectors;
  LookupTable<int32_t> biases;

  int32_t size() const { return head + groups; }
};

/// Draws the padded `traits` from one cluster's Gaussian. `gaussian` has padded rows: the
/// intercepts, the slopes, and `dimensions` columns of the root. The first traits do not depend on
/// how many follow.
void draw_traits(const float* gaussian, int32_t factor_count, int32_t dimensions, float log_degree,
                 NoiseKey noise_key, float* traits);

/// Scores `scored_users` users, a row of `columns.size()` each. `user_vectors` has a row for each
/// pair of factors. `affinities`, unless null, gets user vector . item vector. `keys` gets that as
/// a score plus the bias, and in the head plus logistic noise too.
void score_columns(const EmbeddingColumns& columns, const int32_t* user_vectors,
                   const NoiseKey* noise_keys, int32_t* keys, float* affinities);

/// Gives each group a whole weight from its score, at least 1 and at most its limit, and writes the
/// running totals down each of `lane_block` lanes. Returns the score of weight 1.
int32_t weigh_groups(std::span<const int32_t> scores, const int32_t* limits, int32_t* totals);

/// Fills `groups`, and their padding, by the weights behind `totals`. `lane_starts` has 0 and the
/// running totals of the lanes.
void draw_groups(std::span<const int32_t> totals, const int32_t* lane_starts, NoiseKey noise_key,
                 std::span<int32_t> groups);

/// Writes keys, padded, for `count` places that share out the rate `weight` at the score `unit`.
void key_tail_places(int32_t unit, int32_t weight, int32_t count, NoiseKey noise_key,
                     int32_t* keys);

/// Finds the `wanted` highest of the head's and the tail's padded keys, ties going to the first,
/// and writes the items of those in the head. Returns their number. `threshold` comes as a guess,
/// which affects only the time taken, and leaves as a key that parts the taken from the rest.
int32_t take_highest(std::span<int32_t> head_keys, std::span<int32_t> tail_keys, int32_t wanted,
                     int32_t& threshold, const int32_t* head_items, int32_t* taken);

struct ItemTerms {
  int32_t column;
  float quality;
};

/// One user's side and the items' side of `RatingModel`, in score bins.
struct RatingTerms {
  const ItemTerms* items;
  /// A row of `columns` for each rating factor.
  const float* factors;
  int32_t columns;
  const float* value_of_bin;

  /// Overwritten.
  float* affinities;
  float affinity_weight;
  const float* user_factors;
  float leniency;
  float spread;
  NoiseKey noise_key;
};

/// Touches items and values up to the padded length.
void rate_items(const RatingTerms& terms, std::span<const int32_t> items, float* values);

}  // namespace ratesynth::methods::factors
