#pragma once

#include "ratesynth/generate/generator.hpp"
#include "ratesynth/model/column_model.hpp"

namespace ratesynth::generate {

/// Covers the options' period with copies of the model's span, which lie whole weeks apart. A user
/// belongs to one copy, and keeps their events within the period. In each copy but one, further
/// items take the place of those that come and go.
class Period {
 public:
  /// Sets a block to these users, with the model's items.
  using Draw = std::function<void(Range users, UserBlock& block)>;

  Period(const model::Model& model, const GeneratorOptions& options);

  /// The options for the catalogue of one copy. Further items follow it.
  GeneratorOptions first_catalogue() const;
  /// The items of all copies, if one has so many.
  int64_t items_for(int64_t first_items) const;
  /// The item of the first catalogue that this one is, or takes the place of.
  int32_t original_of(int32_t item) const;
  int64_t copies() const { return copies_.size(); }

  /// Each user is the first of their candidates who has enough items in the period.
  void fill(Range users, const Draw& draw, UserBlock& block);
  /// Of the block's users, with the model's items: how many would be kept.
  int64_t count_active(const UserBlock& candidates);
  /// Brings further items into the block that was filled last.
  void renew_items(UserBlock& block) const;

 private:
  /// Sets `entries_` to the candidate's events in the period. Returns their copy, if those suffice.
  std::optional<int64_t> crop(const UserBlock& candidates, int64_t user);
  bool take(const UserBlock& candidates, int64_t user, UserBlock& block);

  const model::Model& model_;
  GeneratorOptions options_;
  /// Copy c is moved by `shift_` + c times `cycle_`.
  int64_t cycle_;
  int64_t shift_;
  Range copies_;
  /// The model's items that come and go, in order. Empty with one copy.
  std::vector<int32_t> dated_;
  int32_t first_items_;
  UserBlock first_candidates_;
  UserBlock later_candidates_;
  std::vector<int64_t> entries_;
  std::vector<int64_t> copies_of_users_;
};

}  // namespace ratesynth::generate
