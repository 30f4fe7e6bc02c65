#include <fmt/format.h>

#include <algorithm>

#include "methods/factors/fit_steps.hpp"
#include "methods/links/fit_steps.hpp"
#include "methods/links/walk.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/model/memory.hpp"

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

/// Collective. Of sending the baskets, counting, and joining and calibrating so many links.
void check_memory_for(int64_t links, Collective& ranks, const Reference& reference) {
  const int64_t own_links = links * ranks.node().size() / ranks.size();
  model::check_memory(ranks, reference,
                      {{.own_row = ranks.size() > 1 ? 20 : 8, .item_on_node = 36},
                       {.own_row = 4,
                        .on_node = 4 * reference.total_interactions + 8 * own_links,
                        .item_on_node = 36},
                       {.on_node = 8 * links + 4 * own_links, .item_on_node = 36},
                       {.on_node = 10 * links, .item_on_node = 84}});
}

/// The model without links. Where users have vectors of their own, its background is calibrated.
std::shared_ptr<LinkModel> fit_background(Collective& ranks, const Reference& reference,
                                          const model::FitOptions& options, model::Fit& so_far,
                                          Log& log) {
  const Model& model = so_far.model;
  const LookupTable<int64_t> item_counts = count_items(ranks, reference.rows);
  const double head_share = factors::head_share(item_counts, options.floor);
  const bool is_dense = head_share >= least_dense_head_share;
  const int32_t factors = is_dense ? factors_for_dense(model, head_share) : factors::usual_factors;
  if (options.clusters && !is_dense)
    cluster::check_room(ranks, *options.clusters, 0,
                        {.on_each_node = sizeof(uint16_t) * least_cluster_slots});
  auto link_model = std::make_shared<LinkModel>();
  if (!is_dense) check_memory_for(0, ranks, reference);
  link_model->background =
      factors::fit_roughly(ranks, reference, item_counts, factors, options, so_far, log);
  link_model->has_user_vectors = is_dense;
  if (!is_dense) {
    const double embeddings = link_model->background.embeddings.size();
    const double softening =
        protective_softening * embeddings / (embeddings + static_cast<double>(model.users));
    link_model->background.sharpness =
        cluster_sharpness - (options.floor.min_users > 1 ? softening : 0);
  }
  link_model->real_counts = shared_copy(link_model->background.embeddings.item_counts);
  link_model->min_support = options.link_support();
  if (is_dense)
    factors::calibrate_choices(ranks, reference, options, so_far, link_model->background, log);
  return link_model;
}

void add_links(Collective& ranks, const Reference& reference, const model::FitOptions& options,
               const Model& model, LinkModel& link_model, Log& log) {
  const auto count_links = [&] {
    log.phase("count links");
    CountedLinks links;
    options.resumable(
        "count links", [&](Fields& add) { links.list(add); },
        [&] {
          CountedLinks own =
              count_shared_users(ranks, reference, count_items(ranks, reference.rows),
                                 link_model.min_support, options.seed, log);
          check_memory_for(reduce(ranks, std::ssize(own.targets)), ranks, reference);
          links = model::join_links(ranks, std::move(own));
        });
    log.phase("calibrate");
    return links;
  };
  double follow = 0;
  const auto results = [&](Fields& add) {
    link_model.list(add);
    add("follow", follow);
  };
  options.resumable("calibrate links", results, [&] {
    follow = calibrate_walk(ranks, reference, model, count_links, link_model, log);
  });
  const int32_t factors = link_model.background.user_factors();
  log.note(
      follow == 0
          ? fmt::format(
                "no links are kept, since a vector of {} factors for each user does as well alone",
                factors)
          : fmt::format("{}, each behind {} or more; follow {:.2f}, over a vector of {} factors "
                        "for each {}",
                        counted(std::ssize(link_model.links.targets), "link"),
                        counted(link_model.min_support, "user"), follow, factors,
                        link_model.has_user_vectors != 0 ? "user" : "cluster"));
}

std::shared_ptr<model::ItemModel> fit_links(Collective& ranks, const Reference& reference,
                                            const model::FitOptions& options, model::Fit& so_far,
                                            Log& log) {
  const auto link_model = fit_walk(ranks, reference, options, so_far, log);
  calibrate_ratings(ranks, so_far.model, *link_model);
  return link_model;
}

}  // namespace

std::shared_ptr<LinkModel> fit_walk(Collective& ranks, const Reference& reference,
                                    const model::FitOptions& options, model::Fit& so_far,
                                    Log& log) {
  auto link_model = fit_background(ranks, reference, options, so_far, log);
  log.phase("calibrate");
  add_links(ranks, reference, options, so_far.model, *link_model, log);
  return link_model;
}

void calibrate_ratings(Collective& ranks, const Model& model, LinkModel& link_model) {
  if (!model.has_ratings()) return;
  factors::calibrate_ratings(
      ranks, model, link_model.background.ratings, [&](auto levels, uint64_t seed) {
        return sampler_of(model, link_model, levels, seed, NodeTables(ranks));
      });
}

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
  require(0 <= stay_chance && stay_chance < chance_unit && min_support > 0 && 0 <= run_share &&
              run_share <= 1 && (has_user_vectors == 0 || has_user_vectors == 1),
          "the settings of its walk are out of range");
}

}  // namespace ratesynth::methods::links
