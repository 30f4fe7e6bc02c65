#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "methods/latent/fit_steps.hpp"
#include "methods/latent/item_sums.hpp"
#include "methods/links/calibration.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/sampling/alias_rows.hpp"

namespace ratesynth::methods::links {
namespace {

int32_t factors_for_dense(const Model& model, double head_share) {
  const double vectors =
      static_cast<double>(model.users + std::min(model.items(), latent::max_embeddings));
  const double affordable =
      head_share * static_cast<double>(model.interactions) / interactions_per_coordinate / vectors;
  const auto factors = static_cast<int32_t>(
      std::clamp<double>(affordable, latent::usual_factors, latent::most_factors));
  return factors - factors % latent::usual_factors;
}

void weaken_further_factors(latent::Embeddings& embeddings) {
  const int32_t factors = embeddings.taste_factors();
  for (int64_t place = 0; place < std::ssize(embeddings.vectors); ++place) {
    if (place % factors >= latent::usual_factors)
      embeddings.vectors[place] *= further_factor_weight;
  }
}

std::shared_ptr<model::Tastes> fit_tastes(Collective& ranks, const Reference& reference,
                                          const model::FitOptions& options, Model& model,
                                          Log& log) {
  const std::vector<int64_t> item_counts = latent::count_items(ranks, reference.rows);
  const double head_share = latent::head_share(item_counts);
  const bool is_dense = head_share >= least_dense_head_share;
  const int32_t factors = is_dense ? factors_for_dense(model, head_share) : latent::usual_factors;
  if (options.clusters && !is_dense) {
    const int64_t row_bytes =
        sizeof(sampling::AliasRows::Entry) * std::min(model.items(), latent::max_embeddings);
    cluster::check_room(ranks, *options.clusters, 0, {.on_each_rank = row_bytes});
  }
  auto [background, cluster_of] =
      latent::fit_roughly(ranks, reference, factors, options, model, log);

  const auto tastes = std::make_shared<Tastes>();
  tastes->background = std::move(background);
  tastes->has_own_tastes = is_dense;
  tastes->real_counts.assign(item_counts.begin(), item_counts.end());
  tastes->min_support = options.min_support.value_or(default_min_support);
  log.phase("count links");
  const CountedLinks links =
      count_shared_users(ranks, reference, item_counts, tastes->min_support, options.seed, log);

  log.phase("calibrate");
  if (is_dense) {
    weaken_further_factors(tastes->background.embeddings);
    latent::calibrate_choices(ranks, reference, cluster_of, model, tastes->background, log);
  }
  const double follow = calibrate_walk(ranks, reference, links, model, *tastes, log);
  if (model.has_ratings()) {
    latent::calibrate_ratings(ranks, model, tastes->background.ratings,
                              std::bind_front(sampler_of, std::cref(model), std::cref(*tastes)));
  }
  log.note(
      follow == 0
          ? fmt::format(
                "no links are kept, since a taste of {} factors for each user does as well alone",
                factors)
          : fmt::format(
                "{}, each behind {} or more; follow {:.2f}, over a taste of {} factors for each {}",
                counted(std::ssize(links.links), "link"), counted(tastes->min_support, "user"),
                follow, factors, is_dense ? "user" : "cluster"));
  if (model.timeline().order) {
    log.phase("order");
    const auto sets =
        sampler_of(model, *tastes, {}, random_key(model.seed, Purpose("twins"), 0)[0]);
    tastes->order = fit_order(ranks, reference, cluster_of, tastes->min_support, *sets, model);
  }
  return tastes;
}

}  // namespace

const model::Method method{
    .name = "links",
    .summary = "keeps which item goes with which, for large and sparse catalogues",
    .code = 2,
    .copies_lone_users = false,
    .learns_order = true,
    .stores_links = true,
    .fit = fit_tastes,
    .blank_tastes = []() -> std::shared_ptr<model::Tastes> { return std::make_shared<Tastes>(); }};

void Tastes::validate(const Model& model) const {
  background.validate(model);
  order.validate(model);
  require(std::ssize(links.offsets) == int64_t{model.items()} + 1 && links.offsets.front() == 0 &&
              std::ranges::is_sorted(links.offsets) &&
              links.offsets.back() == std::ssize(links.targets) &&
              links.strengths.size() == links.targets.size() &&
              std::ssize(links.follow_chances) == model.items() &&
              std::ssize(real_counts) == model.items(),
          "its links have the wrong shape");
  require(std::ranges::all_of(links.targets,
                              [&](int32_t item) { return 0 <= item && item < model.items(); }),
          "a link leads to an item that does not exist");
  for (int32_t item = 0; item < model.items(); ++item) {
    const int64_t count = links.offsets[item + 1] - links.offsets[item];
    require(count <= most_links && (count > 0 || links.follow_chances[item] == 0),
            "an item has too many links, or none to follow");
  }
  require(0 <= stay_chance && stay_chance < chance_unit && min_support > 0 &&
              (has_own_tastes == 0 || has_own_tastes == 1),
          "the settings of its walk are out of range");
}

}  // namespace ratesynth::methods::links
