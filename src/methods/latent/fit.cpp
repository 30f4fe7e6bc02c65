#include <fmt/format.h>

#include "methods/factors/fit_steps.hpp"
#include "methods/latent/latent.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::methods::latent {
namespace {

std::shared_ptr<model::ItemModel> fit_latent(Collective& ranks, const Reference& reference,
                                             const model::FitOptions& options, model::Fit& so_far,
                                             Log& log) {
  factors::FactorModel fitted =
      factors::fit_roughly(ranks, reference, count_items(ranks, reference.rows),
                           factors::usual_factors, options, so_far, log);
  calibrate_choices(ranks, reference, options, so_far, fitted, log);
  return finish(ranks, so_far.model, std::move(fitted), log);
}

}  // namespace

std::shared_ptr<model::ItemModel> finish(Collective& ranks, const model::Model& model,
                                         factors::FactorModel fitted, Log& log) {
  if (model.has_ratings()) {
    calibrate_ratings(ranks, model, fitted.ratings, [&](auto levels, uint64_t seed) {
      return sampler_of(fitted, levels, seed, NodeTables(ranks));
    });
  }
  const factors::Embeddings& embeddings = fitted.embeddings;
  log.note(fmt::format("{} with a vector of their own, the rest in {}; sharpness {:.2f}",
                       counted(embeddings.head, "item"),
                       counted(embeddings.size() - embeddings.head, "group"), fitted.sharpness));
  return std::make_shared<factors::FactorModel>(std::move(fitted));
}

const model::Method method{.name = "latent",
                           .summary = "a vector for each user, for small and dense catalogues",
                           .code = 1,
                           .copies_lone_users = false,
                           .fit = fit_latent,
                           .blank = model::blank_item_model<factors::FactorModel>};

}  // namespace ratesynth::methods::latent
