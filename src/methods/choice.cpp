// Links and latent share their vectors and clusters, so one fit gives both.
#include <fmt/format.h>

#include "methods/factors/fit_steps.hpp"
#include "methods/latent/latent.hpp"
#include "methods/links/fit_steps.hpp"
#include "ratesynth/methods/table.hpp"

namespace ratesynth::methods {
namespace {

/// Latent users come sooner and give less away, so links must be nearer to real by this much.
constexpr double tie_margin = 0.05;
/// Up to this many interactions, latent has a chance on a sparse reference.
constexpr int64_t most_tried_interactions = 2'000'000;

/// Why latent is not tried, or nothing.
std::string case_for_links(const Reference& reference, const links::LinkModel& linked) {
  // Further factors are weak. Large recommenders learn them, but overlaps hardly show them.
  if (linked.user_factors() > factors::usual_factors) {
    return fmt::format("the reference is dense enough for {} factors, and latent has {}",
                       linked.user_factors(), factors::usual_factors);
  }
  if (linked.user_factors() == 0 && reference.total_interactions > most_tried_interactions)
    return "most interactions are with items that latent would not tell apart";
  return {};
}

/// Collective.
factors::FactorModel copy_on_node(Collective& ranks, const factors::FactorModel& original) {
  const NodeTables node(ranks);
  factors::FactorModel copy;
  if (node.leads()) copy = original;
  model::Fields fields;
  copy.list(fields);
  share_fields(fields.all, node);
  return copy;
}

std::shared_ptr<model::ItemModel> fit_more_realistic(Collective& ranks, const Reference& reference,
                                                     const model::FitOptions& options,
                                                     model::Fit& so_far, Log& log) {
  model::Model& model = so_far.model;
  auto linked = links::fit_background(ranks, reference, options, so_far, log);
  const auto choose_links = [&] {
    model.method = &links::method;
    links::calibrate_ratings(ranks, model, *linked);
    return linked;
  };
  log.phase("calibrate");
  const model::OverlapBaseline baseline(ranks, reference, options.seed);
  if (const std::string reason = case_for_links(reference, *linked); !reason.empty()) {
    links::add_links(ranks, reference, options, baseline, model, *linked, log);
    log.note("chose links: " + reason);
    return choose_links();
  }
  factors::FactorModel plain = copy_on_node(ranks, linked->background);
  if (linked->user_factors() == 0) calibrate_choices(ranks, reference, options, so_far, plain, log);
  links::add_links(ranks, reference, options, baseline, model, *linked, log);

  log.phase("choose");
  const NodeTables node(ranks);
  const uint64_t seed = random_key(options.seed, Purpose("choice"), 0)[0];
  const auto of_latent = baseline.compare(model, *sampler_of(plain, {}, seed, node));
  const auto of_links = baseline.compare(model, *sampler_of(model, *linked, {}, seed, node));
  const bool links_win = of_links.error() + tie_margin < of_latent.error();
  log.note(fmt::format(
      "chose {}. Over real users', the support for their pairs of items is {:.2f} with latent and "
      "{:.2f} with links, and the similarity of their nearest user {:.2f} and {:.2f}",
      links_win ? "links, whose trial users are more like the real ones"
                : "latent, since links make trial users no more like the real ones",
      of_latent.pair_support, of_links.pair_support, of_latent.nearest_user,
      of_links.nearest_user));
  log.phase("calibrate");
  if (links_win) return choose_links();
  model.method = &latent::method;
  return latent::finish(ranks, model, std::move(plain), log);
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
