#pragma once

#include "ratesynth/core/huge_pages.hpp"
#include "ratesynth/sampling/alias_rows.hpp"
#include "ratesynth/sampling/user_keys.hpp"

// Growing users along links. docs/methods.md has the rules of a step.
namespace ratesynth::methods::links {

/// Chances are stored in these units, which are too coarse to show one user's part in them.
/// Stored models depend on it.
constexpr int32_t chance_unit = 256;
/// After this many repeats in a row, a user has nearly all that their walk can reach.
constexpr uint32_t most_repeats = 64;

struct WalkTables {
  /// All that a step needs of an item, in two words.
  struct Node {
    uint32_t first_link;
    /// From the low bits: its chance of following a link, its number of links, and its embedding.
    uint32_t packed;
  };

  /// A row for each item's links, and then one for each embedding's items.
  sampling::AliasRows choices;
  LookupTable<Node> nodes;
  /// Where each embedding's row starts in `choices`, and where the last one ends.
  LookupTable<uint32_t> group_starts;
  /// Empty where users have a vector of their own.
  sampling::AliasRows embeddings_by_cluster;
};

/// A bit for each of the users who grow at one time.
using WalkerSet = uint64_t;

struct WalkJob {
  struct User {
    /// With a vector of their own, it starts with the items that this chose.
    int32_t* row;
    int32_t degree;
    int32_t cluster;
  };

  uint32_t stay_chance;
  /// For each item, the walkers who have it. All 0 between jobs.
  LookupTable<WalkerSet> holders;
  /// In the order in which they start.
  Buffer<User> users = {};
  sampling::UserKeys keys = {};
};

/// Fills each user's row, sorted.
void grow_users(const WalkTables& tables, WalkJob& job);

}  // namespace ratesynth::methods::links
