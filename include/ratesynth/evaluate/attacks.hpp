#pragma once

#include <array>

#include "ratesynth/evaluate/splits.hpp"

// What synthetic users give away of real ones. Both number their items alike, and ratings play no
// part.

namespace ratesynth::evaluate {

/// For each of `users`, the highest Jaccard similarity to one of `others`. When the two are one
/// object, a user is not compared with themselves.
std::vector<double> highest_jaccard(const Interactions& users, const Interactions& others);

/// The users with 10 or more items and no other user at Jaccard 0.5 or more.
Interactions distinctive_users(const Interactions& real);

/// Finds the real users whom some synthetic user matches at Jaccard 0.8 or more. It is exact, and
/// takes any number of synthetic users, a block at a time.
class CopyFinder {
 public:
  explicit CopyFinder(const Interactions& distinctive);
  /// Returns the share copied so far, unless nobody is distinctive.
  Figure look_at(const Interactions& synthetic);

  /// 1 for each copied user and 0 for the others, in an order that follows from `distinctive`.
  std::vector<int64_t> copied;

 private:
  /// By rising degree, so that those of a size that can match lie together.
  Interactions users_;
  /// For each item, the users who have it among their rarest.
  Interactions watchers_;
};

/// All that an outsider sees of a dataset.
struct Published {
  Interactions rows = {};
  /// For each user.
  std::vector<int32_t> clusters = {};
  /// For each real item, whether the dataset has its id.
  std::vector<bool> listed = {};
};

/// Scores `people`, the likely members highest. An item that is not listed has a number past the
/// dataset's catalogue.
using AttackScores = std::vector<double>(const Interactions& people, const Published& dataset);

/// The highest Jaccard similarity to a synthetic user.
AttackScores nearest_scores;
/// Minus the share of their items that are not listed.
AttackScores catalogue_scores;
/// The largest share of their items that the users of one cluster have between them.
AttackScores cover_scores;
/// Over the pairs of their 30 listed items that are rarest in the dataset, the mean of
/// log((users with both + 0.5) / (as many as independence gives + 0.5)).
AttackScores pair_scores;

struct Attack {
  std::string key;
  std::string title;
  AttackScores* scores;
};

inline const std::array<Attack, 4> all_attacks{{{"membership", "Nearest", nearest_scores},
                                                {"catalogue", "Catalogue", catalogue_scores},
                                                {"cover", "Cover", cover_scores},
                                                {"rare_pair", "Pairs", pair_scores}}};

struct AttackResult {
  /// The chance that a member scores above an outsider; a tie counts half.
  double auc = 0;
  /// The share of members who score above 99% of the outsiders; a tie is not above.
  double found = 0;
};

/// Neither is empty.
AttackResult separation(std::span<const double> members, std::vector<double> outsiders);

/// Of the members, and of the outsiders.
constexpr int64_t most_attacked_people = 5000;

/// On a dataset that was learnt from the members. Neither half is empty.
std::vector<AttackResult> run_attacks(const Halves& real, const Published& dataset, uint64_t seed);

}  // namespace ratesynth::evaluate
