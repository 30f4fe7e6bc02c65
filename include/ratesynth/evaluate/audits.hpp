#pragma once

#include <optional>

#include "ratesynth/core/interactions.hpp"
#include "ratesynth/evaluate/splits.hpp"

// Real and synthetic rows number their items alike, and rating values play no part.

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

  void look_at(const Interactions& synthetic);
  /// 1 for each copied user and 0 for the others, in an order that follows from `distinctive`.
  const std::vector<int64_t>& copied() const { return copied_; }
  int64_t copied_count() const;

 private:
  void look_at(std::span<const int32_t> row);

  /// By rising degree, so that those of a size that can match lie together.
  Interactions users_;
  std::vector<int32_t> degrees_;
  /// For each item, the users who have it among their rarest.
  Interactions watchers_;
  std::vector<int32_t> hits_;
  std::vector<int32_t> users_hit_;
  std::vector<uint8_t> in_row_;
  std::vector<int64_t> copied_;
};

/// The chance that a random positive scores above a random negative; a tie counts half.
std::optional<double> area_under_curve(const std::vector<double>& positives,
                                       std::vector<double> negatives);

/// How well the highest Jaccard to a user of `synthetic`, which was learnt from the members, tells
/// them from the outsiders. 0.5 is chance. Nothing if a half is empty.
std::optional<double> membership_auc(const Halves& real, const Interactions& synthetic);

/// User KNN's precision for the `outsiders`, with neighbours from `neighbours`.
double borrowed_precision(const Interactions& outsiders, const Interactions& neighbours,
                          uint64_t seed);

/// `borrowed_precision` with `synthetic`, which was learnt from the members and has as many users,
/// over that with the members themselves. Nothing if the latter is 0.
std::optional<double> transfer(const Halves& real, const Interactions& synthetic, uint64_t seed);

}  // namespace ratesynth::evaluate
