#pragma once

#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/reference.hpp"
#include "ratesynth/model/fields.hpp"

namespace ratesynth::model {

constexpr int32_t max_rating_levels = 4096;

/// The values that ratings take. A reference with more than `max_rating_levels` distinct values has
/// near ones merged; each level is still a value it holds, its lowest and highest among them.
struct RatingScale {
  /// Rising; empty for binary data.
  std::vector<float> levels;
  /// The reference's ratings at each level.
  std::vector<int64_t> counts;

  bool empty() const { return levels.empty(); }
  /// The level that stands for one of the reference's ratings.
  int32_t level_of(float rating) const;

  bool operator==(const RatingScale&) const = default;

  void list(Fields& add) {
    add("levels", levels);
    add("counts", counts);
  }
};

/// Collective.
RatingScale learn_rating_scale(Collective& ranks, const Reference& reference);

}  // namespace ratesynth::model
