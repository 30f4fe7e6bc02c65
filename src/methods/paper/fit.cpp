#include <fmt/format.h>

#include <numeric>

#include "methods/paper/cluster_histograms.hpp"
#include "ratesynth/core/node_rows.hpp"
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
  model::Tally tally;
  for (const std::vector<int64_t>& users : members) {
    for (const int64_t user : users) {
      for (const int32_t item : rows.row(user)) tally.add(item);
    }
    tally.move_into(items);
  }
  return items;
}

/// A rating, by its cluster's and item's place in the item histograms.
struct Rated {
  int64_t entry : 48;
  int64_t level : 16;
};

/// Collective. All ranks' ratings of this rank's even share of the entries, by rising entry.
Buffer<Rated> own_ratings(Collective& ranks, const Interactions& rows, const Members& members,
                          const Histograms& items, const model::RatingScale& scale) {
  const auto by_entry = [](Rated a, Rated b) { return a.entry < b.entry; };
  Buffer<Rated> rated;
  rated.reserve(rows.size());
  for (int64_t cluster = 0; cluster < items.rows(); ++cluster) {
    const auto first = std::ssize(rated);
    for (const int64_t user : members[cluster]) {
      for (int64_t entry = rows.offsets[user]; entry < rows.offsets[user + 1]; ++entry)
        rated.push_back({rows.items[entry], scale.level_of(rows.values[entry])});
    }
    std::sort(rated.begin() + first, rated.end(), by_entry);
    for (int64_t entry = items.offsets[cluster]; Rated & rating : std::span(rated).subspan(first)) {
      while (items.keys[entry] != rating.entry) ++entry;
      rating.entry = entry;
    }
  }
  if (ranks.size() == 1) return rated;
  std::vector<int64_t> counts(ranks.size());
  for (int64_t rank = 0, next = 0; rank < ranks.size(); ++rank) {
    const int64_t end = even_share(std::ssize(items.keys), ranks.size(), rank).end;
    for (; next < std::ssize(rated) && rated[next].entry < end; ++next) ++counts[rank];
  }
  rated = exchange(ranks, rated, counts).values;
  std::sort(rated.begin(), rated.end(), by_entry);
  return rated;
}

/// Collective. A row for each entry of `items`. The rare items' ratings are dealt anew, from those
/// of all the items that are pooled.
Histograms count_ratings(Collective& ranks, const Reference& reference, const Members& members,
                         const Histograms& items, const Model& model) {
  const Buffer<Rated> rated =
      own_ratings(ranks, reference.rows, members, items, model.rating_scale);
  const int32_t first_pooled = first_pooled_item(ranks, reference, model.floor);
  std::vector<int64_t> pool(model.rating_scale.levels.size());
  for (const Rated rating : rated)
    pool[rating.level] += items.keys[rating.entry] >= first_pooled ? 1 : 0;
  ranks.allreduce(pool, Reduction::sum);
  std::partial_sum(pool.begin(), pool.end(), pool.begin());

  Histograms own;
  model::Tally tally;
  for (size_t next = 0; next < rated.size(); tally.move_into(own)) {
    const int64_t entry = rated[next].entry;
    const auto ratings = std::span(rated).subspan(std::exchange(next, next + items.counts[entry]),
                                                  items.counts[entry]);
    if (items.keys[entry] < model.first_rare_item()) {
      for (const Rated rating : ratings) tally.add(static_cast<int32_t>(rating.level));
      continue;
    }
    RandomStream random(model.seed, Purpose("pooled ratings"), entry);
    for (size_t left = ratings.size(); left > 0; --left) {
      const auto drawn = std::ranges::upper_bound(pool, random.below(pool.back()));
      tally.add(static_cast<int32_t>(drawn - pool.begin()));
    }
  }
  if (ranks.size() == 1) return own;
  return {join_offsets(ranks, own.offsets), gather_on_node(ranks, own.keys),
          gather_on_node(ranks, own.counts)};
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
    histograms.ratings = count_ratings(ranks, reference, members, histograms.items, model);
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
