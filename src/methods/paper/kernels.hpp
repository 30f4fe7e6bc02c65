#pragma once

#include "methods/paper/cluster_table.hpp"
#include "methods/paper/rating_table.hpp"
#include "ratesynth/sampling/user_keys.hpp"

namespace ratesynth::methods::paper {

using sampling::UserKeys;

/// Where one user's row lies in a block.
struct RowPlace {
  int64_t first_entry;
  int32_t degree;
  int32_t cluster;
};

/// `draw_items` needs a cluster's rows of up to this many items to be sorted by degree.
constexpr int32_t short_degree = 16;
constexpr int32_t scratch_slack = 256;

struct Scratch {
  int32_t catalogue = 0;
  /// `marks[i] == mark` when the current user has item i. Marks count down, so that only every
  /// 255th user has to clear them. It has room for the catalogue, and `scratch_slack` more.
  std::vector<uint8_t> marks;
  uint8_t mark = 0;
  /// Both have room for the highest degree, and `scratch_slack` more.
  LookupTable<uint32_t> items;
  LookupTable<uint32_t> draws;
};

/// A user's items are the first `degree` distinct ones of their stream of weighted draws, which is
/// sampling without replacement. Vector paths and shortcuts differ only in how they find them.
void draw_items(std::span<const ClusterTable> tables, std::span<const RowPlace> rows,
                const UserKeys& keys, Scratch& scratch, int32_t* items);

/// Each rating is one of those that the user's cluster gave the item.
void draw_ratings(std::span<const RatingTable> tables, std::span<const RowPlace> rows,
                  const UserKeys& keys, Scratch& scratch, const int32_t* items, float* ratings);

}  // namespace ratesynth::methods::paper
