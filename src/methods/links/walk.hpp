#pragma once

#include "ratesynth/core/huge_pages.hpp"
#include "ratesynth/sampling/alias_rows.hpp"
#include "ratesynth/sampling/user_keys.hpp"

// Growing users along links. docs/methods.md has the rules of a step.
namespace ratesynth::methods::links {

/// Chances are stored in these units, which are too coarse to show one user's part in them.
/// Stored models depend on it.
constexpr int32_t chance_unit = 256;
/// After so many steps in a row with nothing new, a user turns to the background. After the second
/// number they have nearly all that they can reach, and the rest is filled in.
constexpr uint32_t most_idle_steps_on_links = 12;
constexpr uint32_t most_idle_steps = 76;

/// A chance or a count is a byte here, its logarithm, which moves by this much when it halves or
/// doubles.
constexpr int32_t steps_in_an_octave = 16;
constexpr uint32_t noise_places = 1 << 14;
constexpr int32_t most_background_run = 16;
constexpr uint32_t least_cluster_slots = 1 << 12;

/// Bits of a word.
struct NodeFact {
  int shift;
  uint32_t most;
};
constexpr NodeFact follow_fact{0, 255};
constexpr NodeFact links_fact{8, 127};
/// The logarithm of its links' summed weights, over the heaviest.
constexpr NodeFact log_reach_fact{15, 127};
constexpr NodeFact embedding_fact{22, 1023};
constexpr uint32_t no_group = embedding_fact.most + 1;

struct WalkTables {
  /// All that a step needs of an item.
  struct Node {
    uint32_t first_link;
    uint32_t facts;
  };

  uint32_t first_slot(uint32_t cluster) const {
    return cluster_slots == 0 ? no_group : no_group + 1 + cluster * cluster_slots;
  }

  LookupTable<Node> nodes;
  /// The model's own.
  std::span<const int32_t> targets;
  /// How far each link lies below the heaviest of its row. `most_links` spare ones follow.
  LookupTable<uint8_t> costs;
  /// Reaches a cost with the chance that this stands for. A run reads a stretch of it.
  LookupTable<uint8_t> noise;

  sampling::AliasRows items_by_embedding;
  /// Every group once and `no_group`. Then for each cluster, groups as often as its mean vector
  /// would choose them, unless users have a vector of their own.
  LookupTable<uint16_t> slots;
  uint32_t cluster_slots = 0;
};

/// A bit for each of the users who grow at one time.
using WalkerSet = uint32_t;

struct WalkJob {
  struct User {
    /// With a vector of their own, it starts with the items that this chose.
    int32_t* row;
    int32_t degree;
    int32_t cluster;
  };

  uint32_t stay_chance;
  /// The logarithm of the length of a user's runs, by degree. The last is for all higher ones too.
  std::vector<uint8_t> log_runs;
  /// The walkers who have an item, by its low bits. All 0 between jobs. A user takes no two items
  /// that share a place, which they would seldom want, since there are far more than they need.
  LookupTable<WalkerSet> holders;
  /// In the order in which they start.
  Buffer<User> users = {};
  sampling::UserKeys keys = {};
};

/// Fills each user's row, sorted.
void grow_users(const WalkTables& tables, WalkJob& job);

}  // namespace ratesynth::methods::links
