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

cluster::Clustering record_clusters(Collective& ranks, const Reference& reference,
                                    const FitOptions& options, Fit& so_far,
                                    const std::function<cluster::Clustering()>& find) {
  Model& model = so_far.model;
  cluster::Clustering clustering;
  const auto results = [&](Fields& add) {
    add("sizes", clustering.sizes);
    add("iterations", model.iterations);
    add("inertia", model.inertia);
    add.within("users", [&] { add("clusters", clustering.cluster_of); });
  };
  options.resumable("cluster", results, [&] {
    clustering = find();
    model.iterations = clustering.iterations;
    model.inertia = clustering.inertia;
  });
  so_far.cluster_of = clustering.cluster_of;
  Histograms degrees;
  Tally tally;
  for (const std::vector<int64_t>& members : members_of(clustering)) {
    for (const int64_t user : members) tally.add(reference.rows.degree(user));
    tally.move_into(degrees);
  }
  model.degrees = sum_histograms(ranks, std::move(degrees));
  model.cluster_sizes = clustering.sizes;
  return clustering;
}

int32_t first_pooled_item(Collective& ranks, const Reference& reference, const Floor& floor) {
  const Interactions& rows = reference.rows;
  const auto first_rare = static_cast<int32_t>(rows.item_count - floor.rare_items);
  int64_t users = 0;
  for (int64_t user = 0; user < rows.users(); ++user)
    users += rows.row(user).back() >= first_rare ? 1 : 0;
  return reduce(ranks, users) >= floor.min_users ? first_rare : 0;
}

Fit fit_items(Collective& ranks, const Reference& reference, const Method& method,
              const FitOptions& options, Log& log) {
  check_fits_reference(reference, options);
  Fit fit;
  Model& model = fit.model;
  model.users = reference.total_users;
  model.interactions = reference.total_interactions;
  model.threshold = reference.threshold;
  model.item_ids = shared_copy(reference.item_ids);
  model.floor = options.floor;
  model.seed = options.seed;
  if (options.keep_ratings) model.rating_scale = learn_rating_scale(ranks, reference);
  model.method = &method;
  model.item_model = method.fit(ranks, reference, options, fit, log);
  return fit;
}

}  // namespace ratesynth::model
