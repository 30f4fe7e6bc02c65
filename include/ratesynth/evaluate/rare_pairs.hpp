#pragma once

#include <optional>

#include <functional>
#include "ratesynth/evaluate/splits.hpp"

namespace ratesynth::evaluate {

/// Tells the members from the outsiders by how their rare pairs of items turn up in synthetic
/// users. It knows every real user's items, and not which half they are in.
class RarePairAttack {
 public:
  explicit RarePairAttack(const Halves& real);

  /// Takes any number of users that were learnt from the members, a block at a time.
  void look_at(const Interactions& synthetic);
  /// That of the better of two scores. 0.5 is chance. Nothing if a half is empty or no pair is
  /// rare.
  std::optional<double> auc() const;

 private:
  struct RarePair {
    int32_t first;
    int32_t second;
    /// In `partners_`.
    int64_t place;
    /// Whether other real users have it too.
    bool is_shared;
  };

  /// Of each user's mean `score` over those of their pairs that are `shared`, or that are not.
  std::optional<double> auc_of(bool shared,
                               const std::function<double(const RarePair&)>& score) const;

  int64_t members_;
  /// For each item, the items with which it forms a rare pair.
  Interactions partners_;
  /// For each real user, the members first.
  std::vector<std::vector<RarePair>> rare_pairs_;

  // Of the synthetic users.
  std::vector<int64_t> pair_users_;
  std::vector<int64_t> item_users_;
  double interactions_ = 0;
  double ordered_pairs_ = 0;
};

}  // namespace ratesynth::evaluate
