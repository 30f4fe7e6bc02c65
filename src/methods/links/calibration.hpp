#pragma once

#include "methods/links/counting.hpp"
#include "methods/links/link_model.hpp"

namespace ratesynth::methods::links {

/// Collective. Sets the links and chances of `user_vectors` so that trial users have as much in
/// common as real ones, and corrects links and background until items are as popular. Returns the
/// factor from an item's linked share to its chance of following a link, or 0 if the background
/// does better alone and no link is kept.
double calibrate_walk(Collective& ranks, const Reference& reference, const CountedLinks& counted,
                      const Model& model, LinkModel& link_model, Log& log);

}  // namespace ratesynth::methods::links
