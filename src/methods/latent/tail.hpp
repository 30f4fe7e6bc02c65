#pragma once

#include "methods/latent/constants.hpp"
#include "methods/latent/tastes.hpp"
#include "ratesynth/core/random.hpp"

namespace ratesynth::methods::latent {

/// Draws the items that are in groups: a group by the user's taste, then an item by popularity.
class Tail {
 public:
  explicit Tail(const Embeddings& embeddings);

  int32_t item_count() const { return static_cast<int32_t>(members_.size()); }

  /// Takes up a user's padded scores for the groups, which must outlive the next `draw`.
  void weigh(std::span<const int32_t> scores);
  /// The score at which a group has weight 1, and the sum of the weights.
  int32_t unit() const { return unit_; }
  int32_t weight() const { return lane_starts_.back(); }

  /// Fills `items` with distinct ones, at most `item_count()`. It may write two lane blocks
  /// further.
  void draw(RandomStream& random, std::span<int32_t> items);

 private:
  /// An entry of Walker's alias table. `sampling::AliasTable` maps bits to other items, so it would
  /// change the users of released models.
  struct Member {
    int32_t item;
    int32_t alias;
    uint32_t keep_below;
  };

  void build_alias_table(std::span<Member> members, std::span<const uint32_t> item_counts);
  int32_t draw_member(int32_t group, uint64_t bits) const;
  /// Marks an item as chosen, and returns whether it is new.
  bool choose(int32_t item);
  void fill_up(RandomStream& random, std::span<int32_t> items);

  /// Group by group, and the most popular first in each.
  std::vector<Member> members_;
  std::vector<int32_t> first_members_;
  /// The most weight a group may have: none for padding, and for a group that has run out.
  LookupTable<int32_t> limits_;

  /// A bit for each item of the catalogue, all clear between users.
  std::vector<uint64_t> chosen_;
  std::span<const int32_t> scores_;
  int32_t unit_ = 0;
  LookupTable<int32_t> totals_;
  std::array<int32_t, lane_block + 1> lane_starts_{};
};

}  // namespace ratesynth::methods::latent
