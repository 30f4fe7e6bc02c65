#pragma once

#include "ratesynth/core/random.hpp"
#include "ratesynth/methods/factor_model.hpp"
#include "ratesynth/sampling/alias_rows.hpp"

namespace ratesynth::methods::factors {

/// A row of items for each embedding.
struct EmbeddingItems {
  LookupTable<int64_t> offsets;
  LookupTable<int32_t> items;

  /// A row's items with their counts.
  void weigh(const Embeddings& embeddings, int64_t row,
             std::span<sampling::AliasRows::Weighted> outcomes) const;
  void list(TableList& add) { add(offsets, items); }
};

/// Of the embeddings from `first` on.
EmbeddingItems items_by_embedding(const Embeddings& embeddings, int64_t first,
                                  const NodeTables& node);

/// Draws the items that are in groups: a group by the user's vector, then an item by popularity.
class Tail {
 public:
  explicit Tail(const Embeddings& embeddings, const NodeTables& node = {});

  int32_t item_count() const { return static_cast<int32_t>(members_.entries()); }

  /// Takes up a user's padded scores for the groups, which must outlive the next `draw`.
  void weigh(std::span<const int32_t> scores);
  /// The score at which a group has weight 1, and the sum of the weights.
  int32_t unit() const { return unit_; }
  int32_t weight() const { return lane_starts_.back(); }

  /// Fills `items` with distinct ones, at most `item_count()`. It may write two lane blocks
  /// further.
  void draw(RandomStream& random, std::span<int32_t> items);

 private:
  /// Marks an item as chosen, and returns whether it is new.
  bool choose(int32_t item);
  void fill_up(RandomStream& random, std::span<int32_t> items);

  /// Group by group, and the most popular first in each.
  sampling::AliasRows members_;
  /// The most weight a group may have: none for padding, and for a group that has run out.
  LookupTable<int32_t> limits_;

  /// A bit for each item of the catalogue, all clear between users.
  std::vector<uint64_t> chosen_;
  std::span<const int32_t> scores_;
  int32_t unit_ = 0;
  LookupTable<int32_t> totals_;
  std::array<int32_t, lane_block + 1> lane_starts_{};
};

}  // namespace ratesynth::methods::factors
