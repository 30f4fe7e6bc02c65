#include "ratesynth/model/model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/methods.hpp"
#include "ratesynth/core/errors.hpp"

namespace ratesynth::model {
namespace {

void validate_rating_scale(const RatingScale& scale) {
  require(std::ssize(scale.levels) <= max_rating_levels &&
              scale.counts.size() == scale.levels.size() &&
              std::ranges::all_of(scale.counts, [](int64_t count) { return count > 0; }) &&
              std::ranges::all_of(scale.levels, [](float level) { return std::isfinite(level); }) &&
              std::ranges::is_sorted(scale.levels),
          "its rating scale is malformed");
}

}  // namespace

std::string_view name_of(Method method) { return method == Method::paper ? "paper" : "latent"; }

std::optional<Method> method_named(std::string_view name) {
  for (const Method method : {Method::paper, Method::latent}) {
    if (name == name_of(method)) return method;
  }
  return std::nullopt;
}

int64_t Model::single_user_clusters() const { return std::ranges::count(cluster_sizes, 1); }

void validate(const Model& model) {
  require(model.item_ids.size() > 0 && model.item_ids.size() <= int32_limit, "it has no items");
  require(model.clusters() > 0 && model.users <= int32_limit, "it has no clusters");
  validate(model.degrees, "degree", model.clusters(), {1, int64_t{model.items()} + 1});

  int64_t users = 0;
  for (int32_t cluster = 0; cluster < model.clusters(); ++cluster) {
    require(model.degrees.total_of(cluster) == model.cluster_sizes[cluster],
            "its degree histograms do not add up to its cluster sizes");
    users += model.cluster_sizes[cluster];
  }
  require(users == model.users, "its cluster sizes do not add up to its users");

  int64_t interactions = 0;
  for (size_t entry = 0; entry < model.degrees.keys.size(); ++entry) {
    interactions += int64_t{model.degrees.keys[entry]} * model.degrees.counts[entry];
  }
  require(interactions == model.interactions, "its degrees do not add up to its interactions");

  validate_rating_scale(model.rating_scale);
  std::visit([&](const auto& tastes) { validate_tastes(tastes, model); }, model.tastes);
}

}  // namespace ratesynth::model
