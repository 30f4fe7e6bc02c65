#include "methods/automatic/choice.hpp"

#include <fmt/format.h>

#include "methods/latent/fit_steps.hpp"
#include "methods/latent/item_sums.hpp"
#include "methods/likeness.hpp"
#include "methods/links/tastes.hpp"

namespace ratesynth::methods::automatic {
namespace {

using model::Model;

/// Latent users come sooner and give less away, so links must be nearer to real by this much.
constexpr double tie_margin = 0.05;
/// Up to this many interactions, a fit in vain takes only seconds.
constexpr int64_t most_quick_interactions = 2'000'000;

/// Collective.
Model fit_more_realistic(Collective& ranks, const Reference& reference,
                         const model::FitOptions& options, Log& log) {
  Model linked = model::fit(ranks, reference, links::method, options, log);
  if (reference.schema.order) {
    log.note("chose links: latent cannot learn order");
    return linked;
  }
  if (reference.total_interactions > most_quick_interactions) {
    const double share = latent::head_share(latent::count_items(ranks, reference.rows));
    if (share < links::least_dense_head_share) {
      log.note(fmt::format(
          "chose links: latent would tell apart only the items behind {:.0f}% of the interactions",
          100 * share));
      return linked;
    }
  }
  model::FitOptions latent_options = options;
  latent_options.min_support.reset();
  Model plain = model::fit(ranks, reference, latent::method, latent_options, log);

  log.phase("choose");
  const Yardstick yardstick(ranks, reference, options.seed);
  const auto likeness_of = [&](const Model& model) {
    const uint64_t seed = random_key(options.seed, Purpose("choice"), 0)[0];
    return yardstick.compare(model, *model.tastes->make_sampler(model, seed));
  };
  const Likeness of_latent = likeness_of(plain);
  const Likeness of_links = likeness_of(linked);
  // Further factors hold weak tastes, which large recommenders learn and the yardstick hardly sees.
  const int32_t factors =
      dynamic_cast<const links::Tastes&>(*linked.tastes).background.embeddings.taste_factors();
  const bool is_nearer = of_links.error() + tie_margin < of_latent.error();
  const bool links_win = is_nearer || (factors > latent::usual_factors &&
                                       of_links.error() < of_latent.error() + tie_margin);
  log.note(fmt::format(
      "chose {}. Over real users', the support for their pairs of items is {:.2f} with latent and "
      "{:.2f} with links, and the similarity of their nearest user {:.2f} and {:.2f}",
      is_nearer ? "links, whose trial users are more like the real ones"
      : links_win
          ? fmt::format(
                "links, whose trial users are as real, with tastes of {} factors to latent's {}",
                factors, latent::usual_factors)
          : "latent, since links make trial users no more like the real ones",
      of_latent.pair_support, of_links.pair_support, of_latent.nearest_user,
      of_links.nearest_user));
  return links_win ? std::move(linked) : std::move(plain);
}

}  // namespace

const model::Method method{.name = "auto",
                           .summary = "the more realistic of latent and links for this reference",
                           .code = -1,
                           .copies_lone_users = false,
                           .learns_order = true,
                           .stores_links = true,
                           .fit =
                               [](Collective& ranks, const Reference& reference,
                                  const model::FitOptions& options, Model& model, Log& log) {
                                 model = fit_more_realistic(ranks, reference, options, log);
                                 return model.tastes;
                               },
                           .blank_tastes = nullptr};

}  // namespace ratesynth::methods::automatic
