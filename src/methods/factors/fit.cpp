#include <fmt/format.h>

#include <cmath>

#include "methods/factors/fit_steps.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/model/memory.hpp"

namespace ratesynth::methods::factors {
namespace {

int64_t pool_size_for(const model::Floor& floor) {
  return std::max(least_pool_size, floor.group_size());
}

cluster::KMeansOptions latent_kmeans_options(int64_t users, const model::FitOptions& options) {
  const int64_t usual_size = std::min(pool_size_for(options.floor), users);
  const int64_t clusters = options.clusters.value_or(
      std::min(std::clamp(users / users_per_cluster, least_clusters, most_clusters),
               users / options.min_cluster_size.value_or(usual_size)));
  return {.clusters = static_cast<int32_t>(clusters),
          .min_cluster_size = options.min_cluster_size.value_or(
              options.clusters ? options.floor.group_size() : usual_size),
          .max_iterations = 2 * most_kmeans_iterations / (turns_of(users) + 1),
          .seed = options.seed};
}

/// Each user's vector, and then their `right_width` numbers from `right`.
std::vector<float> side_by_side(const Factorization& factorization, std::span<const float> right,
                                int32_t right_width) {
  const std::span left(factorization.user_vectors);
  const int32_t factor_count = factorization.embeddings.factor_count();
  std::vector<float> both;
  both.reserve(left.size() + right.size());
  for (size_t user = 0; user < left.size() / factor_count; ++user) {
    std::ranges::copy(left.subspan(user * factor_count, factor_count), std::back_inserter(both));
    std::ranges::copy(right.subspan(user * right_width, right_width), std::back_inserter(both));
  }
  return both;
}

cluster::Clustering cluster_users(Collective& ranks, const Reference& reference,
                                  const Factorization& factorization,
                                  const model::FitOptions& options, Log& log) {
  const double mean_degree = static_cast<double>(reference.total_interactions) /
                             static_cast<double>(reference.total_users);
  std::vector<float> log_degrees;
  for (int64_t user = 0; user < reference.rows.users(); ++user) {
    log_degrees.push_back(static_cast<float>(
        degree_weight * portable_log(reference.rows.degree(user) / mean_degree)));
  }
  cluster::Clustering clustering =
      cluster::cluster_vectors(ranks, side_by_side(factorization, log_degrees, 1),
                               factorization.embeddings.factor_count() + 1,
                               latent_kmeans_options(reference.total_users, options), log);

  const int64_t pool_size = pool_size_for(options.floor);
  const int64_t small =
      std::ranges::count_if(clustering.sizes, [&](int64_t size) { return size < pool_size; });
  if (reference.total_users < pool_size) {
    log.warn(fmt::format("the reference has only {}, so the model and its users may give them away",
                         counted(reference.total_users, "user")));
  } else if (small > 0) {
    log.note(fmt::format("{} with under {} users will share a Gaussian with the nearest others",
                         counted(small, "cluster"), pool_size));
  }
  return clustering;
}

}  // namespace

FactorModel fit_roughly(Collective& ranks, const Reference& reference,
                        std::span<const int64_t> item_counts, int32_t factor_count,
                        const model::FitOptions& options, model::Fit& so_far, Log& log) {
  const Model& model = so_far.model;
  // A cluster has a square of moments as integers and as reals, and of floats in the model and in
  // the sampler.
  const int64_t traits = 2 + factor_count + (model.has_ratings() ? rating_traits : 0);
  cluster::check_room(ranks, latent_kmeans_options(reference.total_users, options).clusters,
                      reference.rows.users(), {.on_each_rank = 24 * traits * traits});
  // Sending the rows to the items' owners, and then the steps of Adam or of the ratings' sampler.
  const int64_t vector_bytes = int64_t{4} * factor_count;
  model::check_memory(ranks, reference,
                      {{.own_row = ranks.size() > 1 ? 16 : 4, .item_on_node = 32},
                       {.own_row = 4,
                        .own_user = 2 * vector_bytes,
                        .on_node = vector_bytes * reference.total_users,
                        .item_on_node = vector_bytes + 28},
                       {.own_row = model.has_ratings() ? 10 : 4,
                        .own_user = 3 * vector_bytes,
                        .item_on_node = 32}});
  log.phase("factorize");
  Factorization factorization;
  const auto factorized = [&](Fields& add) {
    add("embeddings", factorization.embeddings);
    add.within("users", [&] { add("vectors", factorization.user_vectors); });
  };
  options.resumable("factorize", factorized, [&] {
    factorization = factorize(ranks, reference, item_counts, factor_count, options, log);
  });
  RatingFit rating_fit;
  if (model.has_ratings()) {
    log.phase("fit ratings");
    const auto rated = [&](Fields& add) {
      add("ratings", rating_fit.ratings);
      add.within("users", [&] { add("traits", rating_fit.traits); });
    };
    options.resumable("fit ratings", rated, [&] {
      rating_fit = fit_ratings(ranks, reference, factorization, model, log);
    });
  }

  log.phase("cluster");
  const cluster::Clustering clustering = record_clusters(ranks, reference, options, so_far, [&] {
    return cluster_users(ranks, reference, factorization, options, log);
  });
  const int32_t more_traits = model.has_ratings() ? rating_traits : 0;
  FactorModel fit;
  fit.traits = fit_gaussians(
      ranks, reference.rows, side_by_side(factorization, rating_fit.traits, more_traits),
      factor_count + more_traits, factor_count, clustering, pool_size_for(options.floor));
  fit.embeddings = std::move(factorization.embeddings);
  fit.ratings = std::move(rating_fit.ratings);
  return fit;
}

}  // namespace ratesynth::methods::factors
