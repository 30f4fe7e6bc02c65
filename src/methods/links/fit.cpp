#include <fmt/format.h>

#include <algorithm>

#include "methods/factors/fit_steps.hpp"
#include "methods/links/fit_steps.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/sampling/alias_rows.hpp"

namespace ratesynth::methods::links {
namespace {

int32_t factors_for_dense(const Model& model, double head_share) {
  const double vectors =
      static_cast<double>(model.users + std::min(model.items(), factors::max_embeddings));
  const double affordable =
      head_share * static_cast<double>(model.interactions) / interactions_per_coordinate / vectors;
  const auto factors = static_cast<int32_t>(
      std::clamp<double>(affordable, factors::usual_factors, factors::most_factors));
  return factors - factors % factors::usual_factors;
}

void weaken_further_factors(factors::Embeddings& embeddings) {
  const int32_t factors = embeddings.factor_count();
  for (int64_t place = 0; place < std::ssize(embeddings.vectors); ++place) {
    if (place % factors >= factors::usual_factors)
      embeddings.vectors[place] *= further_factor_weight;
  }
}

std::shared_ptr<model::ItemModel> fit_links(Collective& ranks, const Reference& reference,
                                            const model::FitOptions& options, model::Fit& so_far,
                                            Log& log) {
  const Model& model = so_far.model;
  const std::vector<int64_t> item_counts = count_items(ranks, reference.rows);
  const double head_share = factors::head_share(item_counts, options.floor);
  const bool is_dense = head_share >= least_dense_head_share;
  const int32_t factors = is_dense ? factors_for_dense(model, head_share) : factors::usual_factors;
  if (options.clusters && !is_dense) {
    const int64_t row_bytes =
        sizeof(sampling::AliasRows::Entry) * std::min(model.items(), factors::max_embeddings);
    cluster::check_room(ranks, *options.clusters, 0, {.on_each_rank = row_bytes});
  }
  const auto link_model = std::make_shared<LinkModel>();
  link_model->background = factors::fit_roughly(ranks, reference, factors, options, so_far, log);
  link_model->has_user_vectors = is_dense;
  link_model->real_counts.assign(item_counts.begin(), item_counts.end());
  link_model->min_support = options.link_support();
  log.phase("count links");
  const CountedLinks links =
      count_shared_users(ranks, reference, item_counts, link_model->min_support, options.seed, log);

  log.phase("calibrate");
  if (is_dense) {
    weaken_further_factors(link_model->background.embeddings);
    factors::calibrate_choices(ranks, reference, so_far.cluster_of, model, link_model->background,
                               log);
  }
  const double follow = calibrate_walk(ranks, reference, links, model, *link_model, log);
  if (model.has_ratings()) {
    factors::calibrate_ratings(
        ranks, model, link_model->background.ratings,
        [&](auto levels, uint64_t seed) { return sampler_of(model, *link_model, levels, seed); });
  }
  log.note(
      follow == 0
          ? fmt::format(
                "no links are kept, since a vector of {} factors for each user does as well alone",
                factors)
          : fmt::format("{}, each behind {} or more; follow {:.2f}, over a vector of {} factors "
                        "for each {}",
                        counted(std::ssize(links.links), "link"),
                        counted(link_model->min_support, "user"), follow, factors,
                        is_dense ? "user" : "cluster"));
  return link_model;
}

}  // namespace

const model::Method method{
    .name = "links",
    .summary = "keeps which item goes with which, for large and sparse catalogues",
    .code = 2,
    .copies_lone_users = false,
    .stores_links = true,
    .fit = fit_links,
    .blank = model::blank_item_model<LinkModel>};

void LinkModel::validate(const Model& model) const {
  background.validate(model);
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
    require(count <= model::most_links && (count > 0 || links.follow_chances[item] == 0),
            "an item has too many links, or none to follow");
  }
  require(0 <= stay_chance && stay_chance < chance_unit && min_support > 0 &&
              (has_user_vectors == 0 || has_user_vectors == 1),
          "the settings of its walk are out of range");
}

}  // namespace ratesynth::methods::links
