#pragma once

#include "methods/links/link_model.hpp"
#include "methods/links/tuning.hpp"
#include "methods/links/walk.hpp"
#include "ratesynth/model/link_counts.hpp"

// The steps of the fit, which fit.cpp takes in turn.
namespace ratesynth::methods::links {

using model::CountedLinks;

/// Collective. The links between items that the same users have.
CountedLinks count_shared_users(Collective& ranks, const Reference& reference,
                                std::span<const int64_t> item_counts, int64_t min_support,
                                uint64_t seed, Log& log);

/// Collective. Sets the links and chances of `user_vectors` so that trial users have as much in
/// common as real ones, and corrects links and background until items are as popular. Returns the
/// factor from an item's linked share to its chance of following a link, or 0 if the background
/// does better alone and no link is kept.
double calibrate_walk(Collective& ranks, const Reference& reference, const CountedLinks& counted,
                      const Model& model, LinkModel& link_model, Log& log);

}  // namespace ratesynth::methods::links
