#pragma once

#include "methods/links/link_model.hpp"
#include "methods/links/tuning.hpp"
#include "methods/links/walk.hpp"
#include "ratesynth/model/link_counts.hpp"

// The steps of the fit.
namespace ratesynth::methods::links {

using model::CountedLinks;

/// Collective. All but the last step. Where no link is kept and users have the usual number of
/// factors, its background is latent's model.
std::shared_ptr<LinkModel> fit_walk(Collective& ranks, const Reference& reference,
                                    const model::FitOptions& options, model::Fit& so_far, Log& log);
/// Collective. The last step.
void calibrate_ratings(Collective& ranks, const Model& model, LinkModel& link_model);

/// Collective. The links from this rank's share of the items to those that the same users have.
CountedLinks count_shared_users(Collective& ranks, const Reference& reference,
                                std::span<const int64_t> item_counts, int64_t min_support,
                                uint64_t seed, Log& log);

/// Collective. Sets the links and chances of `link_model` so that trial users are as easy to
/// predict as real ones, and corrects links and background until items are as popular. Returns the
/// factor from an item's linked share to its chance of following a link, or 0 if the background
/// does better alone and no link is kept. Links are counted only if they may help.
double calibrate_walk(Collective& ranks, const Reference& reference, const Model& model,
                      const std::function<CountedLinks()>& count_links, LinkModel& link_model,
                      Log& log);

}  // namespace ratesynth::methods::links
