#include <fmt/format.h>

#include <cmath>

#include <functional>
#include "methods/latent/fit_steps.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::methods::latent {
namespace {

cluster::KMeansOptions latent_kmeans_options(int64_t users, const model::FitOptions& options) {
  const int64_t usual_size = std::min(least_pool_size, users);
  const int64_t clusters = options.clusters.value_or(
      std::min(std::clamp(users / users_per_cluster, least_clusters, most_clusters),
               users / options.min_cluster_size.value_or(usual_size)));
  return {.clusters = static_cast<int32_t>(clusters),
          .min_cluster_size = options.min_cluster_size.value_or(options.clusters ? 1 : usual_size),
          .max_iterations = 2 * most_kmeans_iterations / (turns_of(users) + 1),
          .seed = options.seed};
}

/// Each user's taste, and then their `right_width` numbers from `right`.
std::vector<float> side_by_side(const Factors& factors, std::span<const float> right,
                                int32_t right_width) {
  const std::span left(factors.tastes);
  const int32_t taste_factors = factors.embeddings.taste_factors();
  std::vector<float> both;
  both.reserve(left.size() + right.size());
  for (size_t user = 0; user < left.size() / taste_factors; ++user) {
    std::ranges::copy(left.subspan(user * taste_factors, taste_factors), std::back_inserter(both));
    std::ranges::copy(right.subspan(user * right_width, right_width), std::back_inserter(both));
  }
  return both;
}

cluster::Clustering cluster_tastes(Collective& ranks, const Reference& reference,
                                   const Factors& factors, const model::FitOptions& options,
                                   Log& log) {
  const double mean_degree = static_cast<double>(reference.total_interactions) /
                             static_cast<double>(reference.total_users);
  std::vector<float> log_degrees;
  for (int64_t user = 0; user < reference.rows.users(); ++user) {
    log_degrees.push_back(static_cast<float>(
        degree_weight * portable_log(reference.rows.degree(user) / mean_degree)));
  }
  cluster::Clustering clustering = cluster::cluster_vectors(
      ranks, side_by_side(factors, log_degrees, 1), factors.embeddings.taste_factors() + 1,
      latent_kmeans_options(reference.total_users, options), log);

  const int64_t small =
      std::ranges::count_if(clustering.sizes, [](int64_t size) { return size < least_pool_size; });
  if (reference.total_users < least_pool_size) {
    log.warn(fmt::format("the reference has only {}, so the model and its users may give them away",
                         counted(reference.total_users, "user")));
  } else if (small > 0) {
    log.note(fmt::format("{} with under {} users will share tastes with the nearest others",
                         counted(small, "cluster"), least_pool_size));
  }
  return clustering;
}

std::shared_ptr<model::Tastes> fit_tastes(Collective& ranks, const Reference& reference,
                                          const model::FitOptions& options, Model& model,
                                          Log& log) {
  auto [tastes, cluster_of] = fit_roughly(ranks, reference, usual_factors, options, model, log);
  log.phase("calibrate");
  calibrate_choices(ranks, reference, cluster_of, model, tastes, log);
  if (model.has_ratings()) {
    calibrate_ratings(ranks, model, tastes.ratings, std::bind_front(sampler_of, std::cref(tastes)));
  }
  log.note(fmt::format("{} with a vector of their own, the rest in {}; sharpness {:.2f}",
                       counted(tastes.embeddings.head, "item"),
                       counted(tastes.embeddings.size() - tastes.embeddings.head, "group"),
                       tastes.sharpness));
  return std::make_shared<Tastes>(std::move(tastes));
}

}  // namespace

RoughFit fit_roughly(Collective& ranks, const Reference& reference, int32_t taste_factors,
                     const model::FitOptions& options, Model& model, Log& log) {
  // A cluster has a square of moments as integers and as reals, and of floats in the model and in
  // the sampler.
  const int64_t traits = 2 + taste_factors + (model.has_ratings() ? rating_traits : 0);
  cluster::check_room(ranks, latent_kmeans_options(reference.total_users, options).clusters,
                      reference.rows.users(), {.on_each_rank = 24 * traits * traits});
  log.phase("factorize");
  Factors factors = factorize(ranks, reference, taste_factors, options.seed, log);
  RatingFit rating_fit;
  if (model.has_ratings()) {
    log.phase("fit ratings");
    rating_fit = fit_ratings(ranks, reference, factors, model, log);
  }

  log.phase("cluster");
  cluster::Clustering clustering = cluster_tastes(ranks, reference, factors, options, log);
  record_clusters(ranks, reference, clustering, model);
  const int32_t more_traits = model.has_ratings() ? rating_traits : 0;
  RoughFit fit;
  fit.tastes.traits =
      fit_gaussians(ranks, reference.rows, side_by_side(factors, rating_fit.traits, more_traits),
                    taste_factors + more_traits, taste_factors, clustering);
  fit.tastes.embeddings = std::move(factors.embeddings);
  fit.tastes.ratings = std::move(rating_fit.ratings);
  fit.cluster_of = std::move(clustering.cluster_of);
  return fit;
}

const model::Method method{
    .name = "latent",
    .summary = "more realistic, and no copy of a real user was found",
    .code = 1,
    .copies_lone_users = false,
    .fit = fit_tastes,
    .blank_tastes = []() -> std::shared_ptr<model::Tastes> { return std::make_shared<Tastes>(); }};

}  // namespace ratesynth::methods::latent
