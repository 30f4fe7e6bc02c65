#pragma once

#include "ratesynth/core/events.hpp"
#include "ratesynth/core/interactions.hpp"

namespace ratesynth::recommend {

/// Counts which item follows which within 3 steps, weighted by 1 / step, and scores from the last 3
/// items of a history in the same way. It serves one thread.
class NextItem {
 public:
  /// With `offers_repeats`, an item of the history may be recommended again.
  NextItem(const Events& training, bool offers_repeats);

  /// The best `count` items, best first and ties by lowest index. Only items that have followed one
  /// of the last 3 are offered, so there may be fewer.
  std::vector<int32_t> recommend(std::span<const int32_t> history, int32_t count);

 private:
  /// A row for each item, with weights as values.
  Interactions followers_;
  bool offers_repeats_;
  /// All 0 between calls.
  std::vector<float> scores_;
};

}  // namespace ratesynth::recommend
