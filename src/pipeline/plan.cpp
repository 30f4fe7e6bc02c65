#include "ratesynth/pipeline/plan.hpp"

#include <fmt/format.h>

#include "ratesynth/core/text.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/store/model_file.hpp"

namespace ratesynth::pipeline {

void check(const DatasetRequest& request) {
  const store::DatasetPlan& plan = request.target.plan;
  if (!(plan.test_fraction >= 0 && plan.test_fraction < 1)) {
    throw UsageError(option("test_fraction") + " must be at least 0 and less than 1");
  }
  if (plan.test_fraction > 0 && plan.leave_one_out) {
    throw UsageError(
        fmt::format("give {} or {}, not both", option("test_fraction"), option("leave_one_out")));
  }
}

void check_apart(const std::filesystem::path& model_path, const std::filesystem::path& folder) {
  std::error_code unresolved;
  const std::filesystem::path way = std::filesystem::relative(
      std::filesystem::absolute(model_path), std::filesystem::absolute(folder), unresolved);
  if (way.empty() || *way.begin() == "..") return;
  throw UsageError(
      fmt::format("{} must lie outside {}: a dataset folder is what people publish, and a model "
                  "can reveal real users",
                  option("save_model"), option("out")));
}

store::DatasetTarget plan_dataset(const DatasetRequest& request, const model::Model& model,
                                  Log& log) {
  log.phase("plan");
  check(request);
  store::DatasetTarget target = request.target;
  store::DatasetPlan& plan = target.plan;
  plan.model_hash = store::model_hash(model);
  plan.method = model.method->name;
  plan.items = generate::scaled_item_count(model, plan.catalog_scale);
  plan.items_checksum = store::items_checksum(model.item_ids);
  plan.has_ratings = model.has_ratings() && plan.format->holds_ratings;
  plan.shard_users = std::min(
      plan.users, request.shard_users.value_or(generate::default_shard_users(model, plan.users)));

  // The margin is for chance; the exact count is checked again before each shard is written.
  const auto most_shard_users = static_cast<int64_t>(0.98 * int32_limit / model.mean_degree());
  require(
      plan.shard_users <= most_shard_users,
      fmt::format("a shard holds under 2^31 interactions, so with this model {} can be at most {}",
                  option("shard_users"), with_commas(most_shard_users)));
  require(plan.shards() <= store::max_shards,
          fmt::format("this would make {} shards, past the limit of {}; raise {}",
                      with_commas(plan.shards()), with_commas(store::max_shards),
                      option("shard_users")));
  if (model.has_ratings() && !plan.has_ratings) {
    log.warn(
        fmt::format("{} lists have no place for ratings, so they are left out", plan.format->name));
  }
  return target;
}

generate::GeneratorOptions generator_options(const store::DatasetPlan& plan) {
  return {.seed = plan.seed,
          .catalog_scale = plan.catalog_scale,
          .test_fraction = plan.test_fraction,
          .leave_one_out = plan.leave_one_out};
}

}  // namespace ratesynth::pipeline
