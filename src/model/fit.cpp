#include <fmt/format.h>

#include "ratesynth/core/text.hpp"
#include "ratesynth/model/method.hpp"

namespace ratesynth::model {
namespace {

void check_fits_reference(const Reference& reference, const FitOptions& options) {
  const int64_t users = reference.total_users;
  require(users > 0, "the reference has no users");
  require(users <= int32_limit,
          "the reference has more than 2,147,483,647 users, which is the limit");
  const auto check_within_users = [&](std::string_view name, int64_t value) {
    require(value <= users,
            fmt::format("{} is too large: the reference has only {}",
                        option(name, std::to_string(value)), counted(users, "user")));
  };
  check_within_users("clusters", options.clusters.value_or(1));
  check_within_users("min_cluster_size", options.min_cluster_size.value_or(1));
  require(reference.schema.has(rating_column) || !options.keep_ratings,
          option("keep_ratings") + " needs a reference with ratings");
}

}  // namespace

std::vector<std::vector<int64_t>> members_of(const cluster::Clustering& clustering) {
  std::vector<std::vector<int64_t>> members(clustering.sizes.size());
  for (int64_t user = 0; user < std::ssize(clustering.cluster_of); ++user) {
    members[clustering.cluster_of[user]].push_back(user);
  }
  return members;
}

void record_clusters(Collective& ranks, const Reference& reference,
                     const cluster::Clustering& clustering, Model& model) {
  Histograms degrees;
  Tally tally(int64_t{reference.rows.item_count} + 1);
  for (const std::vector<int64_t>& members : members_of(clustering)) {
    for (const int64_t user : members) tally.add(reference.rows.degree(user));
    tally.move_into(degrees);
  }
  model.degrees = sum_histograms(ranks, std::move(degrees));
  model.cluster_sizes = clustering.sizes;
  model.iterations = clustering.iterations;
  model.inertia = clustering.inertia;
}

void check_options(const Method& method, const FitOptions& options) {
  if (!options.min_support || method.stores_links) return;
  throw UsageError(fmt::format("{} does not apply to {}, which stores no links between items",
                               option("min_support"), option("method", method.name)));
}

Model fit(Collective& ranks, const Reference& reference, const Method& method,
          const FitOptions& options, Log& log) {
  check_options(method, options);
  check_fits_reference(reference, options);
  Model model;
  model.users = reference.total_users;
  model.interactions = reference.total_interactions;
  model.threshold = reference.threshold;
  model.item_ids = reference.item_ids;
  if (method.learns_order) model.events = reduce(ranks, reference.events.size());
  model.seed = options.seed;
  if (options.keep_ratings) model.rating_scale = learn_rating_scale(ranks, reference);
  model.method = &method;
  model.tastes = method.fit(ranks, reference, options, model, log);
  return model;
}

}  // namespace ratesynth::model
