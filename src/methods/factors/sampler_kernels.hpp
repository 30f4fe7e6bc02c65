#pragma once

#include <limits>

#include "ratesynth/core/huge_pages.hpp"
#include "ratesynth/core/random.hpp"
#include "ratesynth/methods/factor_format.hpp"
#include "ratesynth/sampling/user_keys.hpp"

// The sampler's inner loops. Each gives the same bits on every vector path.

namespace ratesynth::methods::factors {

/// A coordinate is a byte, since processors multiply and add two pairs of those in 16 bits. An
/// embedding's is signed and in these units, and a user's has the offset added.
constexpr float embedding_unit = 24;
constexpr int32_t user_offset = 128;
/// Their products rise by this much when the odds double, and keys by twice that, to make ties
/// rare.
constexpr int32_t product_octave = 256;
constexpr int32_t octave = 2 * product_octave;
using Key = int16_t;
/// Every real key of an item lies above it.
constexpr Key padding_key = std::numeric_limits<Key>::min();
/// Arrays of keys are padded to this many.
constexpr int32_t key_block = 2 * lane_block;
constexpr int32_t scored_users = 8;

constexpr int32_t padded_keys(int64_t count) {
  return static_cast<int32_t>(round_up(count, key_block));
}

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
  /// For each `key_block` columns, a row of them for each pair of factors.
  LookupTable<int16_t> vectors;
  /// What undoes the users' offset.
  LookupTable<int16_t> starts;
  LookupTable<int16_t> biases;

  int32_t size() const { return head + groups; }
};

/// Draws the padded `traits` from one cluster's Gaussian. `gaussian` has padded rows: the
/// intercepts, the slopes, and `dimensions` columns of the root. The first traits do not depend on
/// how many follow.
void draw_traits(const float* gaussian, int32_t factor_count, int32_t dimensions, float log_degree,
                 NoiseKey noise_key, float* traits);

/// Scales and rounds a user's vector to bytes, and writes each pair of them twice over.
void round_user_vector(std::span<const float> vector, float scale, uint32_t* pairs);

/// Writes a `key_block` of logistic noise for each of so many `keys`.
void draw_noise(const sampling::UserKeys& keys, int64_t count, Key* noise);

/// `scored_users` users, and where their results go.
struct ScoredUsers {
  /// For each user, each pair of coordinates twice over.
  std::array<std::array<uint32_t, most_factors / 2>, scored_users> vectors{};
  /// A user's noise for the head starts one `key_block` after that of the user before.
  const Key* noise = nullptr;
  /// The product, the bias and the noise.
  std::array<Key*, scored_users> head_keys{};
  /// A row for each user: of the product and the bias for each group, and unless null, of the
  /// product alone for each column.
  Key* group_scores = nullptr;
  int16_t* affinities = nullptr;
};

void score_columns(const EmbeddingColumns& columns, const ScoredUsers& users);

/// Gives each group a whole weight from its score, at least 1 and at most its limit, and writes the
/// running totals down each of `lane_block` lanes. Returns the score of weight 1.
int32_t weigh_groups(std::span<const Key> scores, const int32_t* limits, int32_t* totals);

/// Fills `groups`, and their padding, by the weights behind `totals`. `lane_starts` has 0 and the
/// running totals of the lanes.
void draw_groups(std::span<const int32_t> totals, const int32_t* lane_starts, NoiseKey noise_key,
                 std::span<int32_t> groups);

/// Writes keys, padded, for `count` places that share out the rate `weight` at the score `unit`.
void key_tail_places(int32_t unit, int32_t weight, int32_t count, NoiseKey noise_key, Key* keys);

/// For several users at once, since each pass over one's keys waits for the last.
struct Selections {
  /// Padded.
  std::array<std::span<Key>, scored_users> keys;
  std::array<float, scored_users> wanted;
  /// They come as guesses, which affect only the time taken.
  std::array<float, scored_users> thresholds;
};

/// Finds thresholds that just the `wanted` highest keys lie above. It lowers those that lose a tie,
/// which goes to the first.
void find_thresholds(Selections& selections);

/// Writes the items whose padded keys lie above the threshold, and returns their number.
int32_t take_above(std::span<const Key> keys, Key threshold, const int32_t* items, int32_t* taken);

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

  const int16_t* affinities;
  /// Room for a number for each column.
  float* sums;
  float affinity_weight;
  const float* user_factors;
  float leniency;
  float spread;
  NoiseKey noise_key;
};

/// Touches items and values up to the padded length.
void rate_items(const RatingTerms& terms, std::span<const int32_t> items, float* values);

}  // namespace ratesynth::methods::factors
