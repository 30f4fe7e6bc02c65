#pragma once

#include "ratesynth/core/log.hpp"
#include "ratesynth/core/reference.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/store/folder_survey.hpp"

namespace ratesynth::pipeline {

constexpr int64_t most_users = 1'000'000'000'000'000'000;

struct DatasetRequest {
  /// Its plan lacks the shard size and what only the model can tell. Without a folder, the users
  /// are not stored, and the limits of shards do not apply.
  store::DatasetTarget target;
  std::optional<int64_t> shard_users;
  /// A date and time as a ratings file might have it.
  std::optional<std::string> test_after = {};
  std::optional<int64_t> row_group_rows = {};
  /// In place of the plan's users: so many for each real one, or as many as fill so many bytes.
  std::optional<double> users_factor = {};
  std::optional<double> bytes = {};
  /// In place of the plan's `grown_items`: as many as the reference implies for these users.
  bool has_implied_items = false;
};

/// Refuses what no model could satisfy, so that no fit is wasted on it.
void check(const DatasetRequest& request);
/// Refuses what no model with this timeline could.
void check(const DatasetRequest& request, Timeline timeline);
/// Refuses to save a model or ids, at the `path` that the option `name` gives, in the dataset's
/// folder.
void check_apart(std::string_view name, const std::filesystem::path& path,
                 const std::filesystem::path& folder);

/// Refuses a folder that holds a dataset with other options, or that cannot be written.
void check_folder(const DatasetRequest& request, bool will_write);
/// Collective. Refuses what would be past a limit with any model of this reference.
void check_limits(Collective& ranks, DatasetRequest request, const Reference& reference);

/// Completes the plan, and refuses one that is past a limit.
store::DatasetTarget plan_dataset(const DatasetRequest& request, const model::Model& model,
                                  Log& log);

generate::GeneratorOptions generator_options(const store::DatasetPlan& plan);

}  // namespace ratesynth::pipeline
