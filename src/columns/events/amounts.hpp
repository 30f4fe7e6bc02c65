#pragma once

#include "columns/events/categories.hpp"

namespace ratesynth::columns {

/// A number's sign is drawn as a category, with these codes beside the missing one.
enum SignCode { positive_code, zero_code, negative_code };
constexpr int32_t sign_levels = 4;

/// How large a number is. A score adds the item's effect, the user's and noise, and its rank among
/// the scores of its group gives the level. So without noise an item keeps its price.
struct AmountModel {
  /// The category, by its place among the categories, that makes groups with the sign; or -1.
  int64_t category = -1;
  LookupTable<float> item_effects;
  /// The share of the noise's variance that is the user's.
  double user_share = 0;
  // By group, and then for all together, which serves the groups that have no levels.
  std::vector<float> noises;
  std::vector<int64_t> first_levels;
  // By level, the scores that it spans.
  std::vector<float> lowest_scores;
  std::vector<float> highest_scores;

  bool operator==(const AmountModel&) const = default;
  void list(model::Fields& add) {
    add("category", category);
    add("item_effects", item_effects);
    add("user_share", user_share);
    add("noises", noises);
    add("first_levels", first_levels);
    add("lowest_scores", lowest_scores);
    add("highest_scores", highest_scores);
  }
};

/// Collective. `sizes` codes the sample's absolute values. It gets the levels of all groups.
AmountModel fit_amounts(const EventFit& fit, const ColumnSpec& spec, const RealCodes& signs,
                        std::span<const RealCodes> categories, Levels& sizes);

void draw_amounts(const AmountModel& model, const Levels& sizes, const UserBlock& block,
                  Codes signs, std::span<const EarlierCategory> categories, uint64_t seed,
                  Cells& cells);

/// Each event's user.
std::vector<int64_t> users_of(const Events& events);

}  // namespace ratesynth::columns
