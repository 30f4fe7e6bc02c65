#include <fmt/format.h>

#include <numeric>

#include "methods/paper/cluster_histograms.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/model/memory.hpp"

namespace ratesynth::methods::paper {
namespace {

constexpr int32_t paper_clusters = 200;
/// The sampler draws 32 bits for an item.
constexpr int64_t most_cluster_interactions = std::numeric_limits<uint32_t>::max();

using Members = std::vector<std::vector<int64_t>>;

int32_t default_cluster_count(int64_t users, int64_t min_cluster_size, Log& log) {
  // With fewer than two users for each cluster, most synthetic users would be copies.
  const int64_t most = std::max<int64_t>(1, users / std::max<int64_t>(2, min_cluster_size));
  if (most >= paper_clusters) return paper_clusters;
  log.note(fmt::format("using {} rather than {}, since the reference has only {}",
                       counted(most, "cluster"), paper_clusters, counted(users, "user")));
  return static_cast<int32_t>(most);
}

Histograms count_cluster_items(const Interactions& rows, const Members& members) {
  Histograms items;
  model::Tally tally(rows.item_count);
  for (const std::vector<int64_t>& users : members) {
    for (const int64_t user : users) {
      for (const int32_t item : rows.row(user)) tally.add(item);
    }
    tally.move_into(items);
  }
  return items;
}

/// A row for each entry of `items`, which covers all ranks' users.
Histograms count_ratings(const Interactions& rows, const Members& members, const Histograms& items,
                         const model::RatingScale& scale) {
  Histograms ratings;
  model::Tally tally(std::ssize(scale.levels));
  std::vector<std::pair<int32_t, int32_t>> rated;
  for (int64_t cluster = 0; cluster < items.rows(); ++cluster) {
    rated.clear();
    for (const int64_t user : members[cluster]) {
      for (int64_t entry = rows.offsets[user]; entry < rows.offsets[user + 1]; ++entry) {
        rated.emplace_back(rows.items[entry], scale.level_of(rows.values[entry]));
      }
    }
    std::ranges::sort(rated);
    auto next = rated.begin();
    for (const int32_t item : items.keys_of(cluster)) {
      for (; next != rated.end() && next->first == item; ++next) tally.add(next->second);
      tally.move_into(ratings);
    }
  }
  return ratings;
}

/// Deals the rare items' ratings anew, from those of all items from `first_pooled` on.
void pool_rare_ratings(const Model& model, int32_t first_pooled, ClusterHistograms& histograms) {
  if (model.floor.rare_items == 0) return;
  const Histograms& items = histograms.items;
  const Histograms own = std::exchange(histograms.ratings, {});
  const auto add_own = [&](int64_t entry, auto add) {
    for (int64_t bar = own.offsets[entry]; bar < own.offsets[entry + 1]; ++bar)
      add(own.keys[bar], own.counts[bar]);
  };
  std::vector<int64_t> pool(model.rating_scale.levels.size());
  for (int64_t entry = 0; entry < own.rows(); ++entry) {
    if (items.keys[entry] >= first_pooled)
      add_own(entry, [&](int32_t level, uint32_t count) { pool[level] += count; });
  }
  std::partial_sum(pool.begin(), pool.end(), pool.begin());

  RandomStream random(model.seed, Purpose("pooled ratings"), 0);
  model::Tally tally(std::ssize(pool));
  for (int64_t entry = 0; entry < own.rows(); ++entry) {
    if (items.keys[entry] < model.first_rare_item()) {
      add_own(entry, [&](int32_t level, uint32_t count) { tally.add(level, count); });
    } else {
      for (uint32_t left = items.counts[entry]; left > 0; --left) {
        const auto drawn = std::ranges::upper_bound(pool, random.below(pool.back()));
        tally.add(static_cast<int32_t>(drawn - pool.begin()));
      }
    }
    tally.move_into(histograms.ratings);
  }
}

std::shared_ptr<model::ItemModel> fit_histograms(Collective& ranks, const Reference& reference,
                                                 const model::FitOptions& options,
                                                 model::Fit& so_far, Log& log) {
  const Model& model = so_far.model;
  const int64_t min_size = options.min_cluster_size.value_or(options.floor.group_size());
  const int32_t wanted = options.clusters
                             ? *options.clusters
                             : default_cluster_count(reference.total_users, min_size, log);
  cluster::check_room(ranks, wanted, reference.rows.users(),
                      {.on_each_node = int64_t{4} * model.items()});
  model::check_memory(ranks, reference,
                      {{.own_user = 8 + wanted / 4, .item_on_node = 16 + int64_t{4} * wanted}});
  const cluster::Clustering clustering = record_clusters(ranks, reference, options, so_far, [&] {
    return cluster::cluster_rows(
        ranks, reference, {.clusters = wanted, .min_cluster_size = min_size, .seed = options.seed},
        log);
  });

  log.phase("histograms");
  if (model.clusters() < wanted) {
    log.note(fmt::format("{} of {} clusters remain: {}", model.clusters(), wanted,
                         min_size > 1
                             ? fmt::format("those of under {} users joined the others", min_size)
                             : "the reference has too few distinct users for more"));
  }

  const Members members = model::members_of(clustering);
  ClusterHistograms histograms;
  histograms.items = sum_histograms(ranks, count_cluster_items(reference.rows, members));
  for (int32_t cluster = 0; cluster < model.clusters(); ++cluster) {
    require(histograms.items.total_of(cluster) <= most_cluster_interactions,
            "a cluster has more than 4,294,967,295 interactions; raise " + option("clusters"));
  }
  if (model.has_ratings()) {
    histograms.ratings = sum_histograms(
        ranks, count_ratings(reference.rows, members, histograms.items, model.rating_scale));
    pool_rare_ratings(model, first_pooled_item(ranks, reference, model.floor), histograms);
  }
  return std::make_shared<ClusterHistograms>(std::move(histograms));
}

}  // namespace

const model::Method method{.name = "paper",
                           .summary = "the fastest",
                           .code = 0,
                           .copies_lone_users = true,
                           .fit = fit_histograms,
                           .blank = model::blank_item_model<ClusterHistograms>};

void ClusterHistograms::validate(const Model& model) const {
  model::validate(items, "item", model.clusters(), {0, model.items()});
  for (int32_t cluster = 0; cluster < model.clusters(); ++cluster) {
    const auto degrees = model.degrees.keys_of(cluster);
    const int64_t interactions =
        std::inner_product(degrees.begin(), degrees.end(), model.degrees.counts_of(cluster).begin(),
                           int64_t{0}, std::plus(), std::multiplies<int64_t>());
    require(items.total_of(cluster) == interactions && interactions <= most_cluster_interactions &&
                degrees.back() <= std::ssize(items.keys_of(cluster)),
            "its item histograms do not agree with its degrees");
  }

  const int64_t rated_entries = model.has_ratings() ? std::ssize(items.keys) : 0;
  model::validate(ratings, "rating", rated_entries, {0, std::ssize(model.rating_scale.levels)});
  for (int64_t entry = 0; entry < rated_entries; ++entry) {
    require(ratings.total_of(entry) == items.counts[entry],
            "its rating histograms do not agree with its item histograms");
  }
}

}  // namespace ratesynth::methods::paper
