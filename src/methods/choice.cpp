// Latent is links without a link, so one fit gives either.
#include <fmt/format.h>

#include "methods/factors/fit_steps.hpp"
#include "methods/latent/latent.hpp"
#include "methods/links/fit_steps.hpp"
#include "ratesynth/methods/table.hpp"

namespace ratesynth::methods {
namespace {

std::shared_ptr<model::ItemModel> fit_more_realistic(Collective& ranks, const Reference& reference,
                                                     const model::FitOptions& options,
                                                     model::Fit& so_far, Log& log) {
  model::Model& model = so_far.model;
  const auto linked = links::fit_walk(ranks, reference, options, so_far, log);
  const int32_t factors = linked->user_factors();
  if (linked->is_background_alone() && factors == factors::usual_factors) {
    log.note("chose latent, since links would make trial users no more like the real ones");
    model.method = &latent::method;
    return latent::finish(ranks, model, std::move(linked->background), log);
  }
  log.note("chose links: " +
           (factors == 0 ? "most interactions are with items that latent would not tell apart"
            : factors > factors::usual_factors
                ? fmt::format("the reference is dense enough for {} factors, and latent has {}",
                              factors, factors::usual_factors)
                : "they make trial users more like the real ones"));
  model.method = &links::method;
  links::calibrate_ratings(ranks, model, *linked);
  return linked;
}

}  // namespace

const model::Method& automatic() {
  static constexpr model::Method choice{.name = "auto",
                                        .summary = {},
                                        .code = -1,
                                        .copies_lone_users = false,
                                        .fit = fit_more_realistic,
                                        .blank = nullptr};
  return choice;
}

}  // namespace ratesynth::methods
