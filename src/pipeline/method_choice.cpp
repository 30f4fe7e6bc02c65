#include "pipeline/method_choice.hpp"

#include <fmt/format.h>

#include "ratesynth/methods/table.hpp"
#include "ratesynth/model/overlap.hpp"

namespace ratesynth::pipeline {
namespace {

/// Latent users come sooner and give less away, so links must be nearer to real by this much.
constexpr double tie_margin = 0.05;
/// Up to this many interactions, a fit in vain takes only seconds.
constexpr int64_t most_quick_interactions = 2'000'000;

}  // namespace

model::Fit fit_more_realistic(Collective& ranks, const Reference& reference,
                              const model::FitOptions& options, Log& log) {
  model::Fit linked = fit_items(ranks, reference, methods::named("links"), options, log);
  const int32_t factors = linked.model.item_model->user_factors();
  if (factors == 0 && reference.total_interactions > most_quick_interactions) {
    log.note("chose links: most interactions are with items that latent would not tell apart");
    return linked;
  }
  model::Fit plain = fit_items(ranks, reference, methods::named("latent"), options, log);

  log.phase("choose");
  const model::OverlapBaseline baseline(ranks, reference, options.seed);
  const auto overlap_of = [&](const model::Model& model) {
    const uint64_t seed = random_key(options.seed, Purpose("choice"), 0)[0];
    return baseline.compare(model, *model.item_model->make_sampler(model, seed));
  };
  const model::OverlapRatios of_latent = overlap_of(plain.model);
  const model::OverlapRatios of_links = overlap_of(linked.model);
  // Further factors are weak. Large recommenders learn them, but overlaps hardly show them.
  const int32_t plain_factors = plain.model.item_model->user_factors();
  const bool is_nearer = of_links.error() + tie_margin < of_latent.error();
  const bool links_win =
      is_nearer || (factors > plain_factors && of_links.error() < of_latent.error() + tie_margin);
  log.note(fmt::format(
      "chose {}. Over real users', the support for their pairs of items is {:.2f} with latent and "
      "{:.2f} with links, and the similarity of their nearest user {:.2f} and {:.2f}",
      is_nearer ? "links, whose trial users are more like the real ones"
      : links_win
          ? fmt::format("links, whose trial users are as real, with {} factors to latent's {}",
                        factors, plain_factors)
          : "latent, since links make trial users no more like the real ones",
      of_latent.pair_support, of_links.pair_support, of_latent.nearest_user,
      of_links.nearest_user));
  return links_win ? std::move(linked) : std::move(plain);
}

}  // namespace ratesynth::pipeline
