#pragma once

#include "methods/factors/sampler_kernels.hpp"
#include "ratesynth/core/random.hpp"
#include "ratesynth/methods/factor_model.hpp"
#include "ratesynth/sampling/alias_rows.hpp"

namespace ratesynth::methods::factors {

/// A row of items, by their counts, for each embedding from `first` on.
sampling::AliasRows items_by_embedding(const Embeddings& embeddings, int64_t first,
                                       const NodeTables& node);

/// Draws the items that are in groups: a group by the user's vector, then an item by popularity.
class Tail {
 public:
  explicit Tail(const Embeddings& embeddings, const NodeTables& node = {});

  int32_t item_count() const { return static_cast<int32_t>(members_.entries()); }

  /// The groups' weights for one user.
  struct Weights {
    std::span<const Key> scores;
    /// The score at which a group has weight 1.
    int32_t unit = 0;
    LookupTable<int32_t> totals;
    std::array<int32_t, lane_block + 1> lane_starts{};

    int32_t sum() const { return lane_starts.back(); }
  };

  /// From padded scores, which must outlive the weights' use.
  void weigh(const Key* scores, Weights& weights) const;

  /// Fills `items` with distinct ones, at most `item_count()`. It may write two lane blocks
  /// further.
  void draw(Weights& weights, RandomStream& random, std::span<int32_t> items);

 private:
  /// Marks an item as chosen, and returns whether it is new.
  bool choose(int32_t item);
  void fill_up(Weights& weights, RandomStream& random, std::span<int32_t> items);

  /// Group by group, and the most popular first in each.
  sampling::AliasRows members_;
  /// The most weight a group may have: none for padding, and for a group that has run out.
  LookupTable<int32_t> limits_;

  /// A bit for each item of the catalogue, all clear between users.
  std::vector<uint64_t> chosen_;
};

}  // namespace ratesynth::methods::factors
