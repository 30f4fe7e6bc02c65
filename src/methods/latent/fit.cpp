#include <fmt/format.h>

#include "methods/factors/fit_steps.hpp"
#include "methods/latent/latent.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::methods::latent {
namespace {

std::shared_ptr<model::ItemModel> fit_latent(Collective& ranks, const Reference& reference,
                                             const model::FitOptions& options, model::Fit& so_far,
                                             Log& log) {
  const auto fitted = std::make_shared<factors::FactorModel>(
      factors::fit_roughly(ranks, reference, factors::usual_factors, options, so_far, log));
  log.phase("calibrate");
  calibrate_choices(ranks, reference, so_far.cluster_of, so_far.model, *fitted, log);
  if (so_far.model.has_ratings()) {
    calibrate_ratings(ranks, so_far.model, fitted->ratings, [&](auto levels, uint64_t seed) {
      return sampler_of(*fitted, levels, seed);
    });
  }
  const factors::Embeddings& embeddings = fitted->embeddings;
  log.note(fmt::format("{} with a vector of their own, the rest in {}; sharpness {:.2f}",
                       counted(embeddings.head, "item"),
                       counted(embeddings.size() - embeddings.head, "group"), fitted->sharpness));
  return fitted;
}

}  // namespace

const model::Method method{.name = "latent",
                           .summary = "a vector for each user, for small and dense catalogues",
                           .code = 1,
                           .copies_lone_users = false,
                           .fit = fit_latent,
                           .blank = model::blank_item_model<factors::FactorModel>};

}  // namespace ratesynth::methods::latent
