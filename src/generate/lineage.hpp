#pragma once

#include "ratesynth/core/range.hpp"
#include "ratesynth/model/model.hpp"

namespace ratesynth::generate {

/// Where the new items of a grown catalogue come from. Each takes after a rare real item, its
/// parent. New item j has parent j mod `parents.size()`, and the quotient is its generation.
struct Lineage {
  struct Parent {
    int32_t item;
    /// The chance that a user who would have this item has one of its children instead.
    double yield;
  };
  /// Generations that are equally likely.
  struct Band {
    Range generations;
    /// Of the interactions with new items.
    double share;
  };
  /// At least one, and no more than there are new items.
  std::vector<Parent> parents;
  std::vector<Band> bands;
};

/// For a catalogue of more `items` than the model has.
Lineage lineage_of(const model::Model& model, int32_t items);

}  // namespace ratesynth::generate
