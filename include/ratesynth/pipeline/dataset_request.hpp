#pragma once

#include "ratesynth/store/folder_survey.hpp"

// What a dataset is asked to be, and the checks that need no model, so that no fit is wasted.
namespace ratesynth::pipeline {

constexpr int64_t most_users = 1'000'000'000'000'000'000;

struct DatasetRequest {
  /// Its plan lacks the shard size and what only the model can tell. Without a folder, the users
  /// are not stored, and the limits of shards do not apply.
  store::DatasetTarget target;
  std::optional<int64_t> shard_users;
  // Dates and times as a ratings file might have them.
  std::optional<std::string> test_after = {};
  std::optional<std::string> from = {};
  std::optional<std::string> to = {};
  /// In place of the plan's users: so many for each real one, or as many as fill so many bytes.
  std::optional<double> users_factor = {};
  std::optional<double> bytes = {};
  /// In place of the plan's `grown_items`: as many as the reference implies for these users.
  bool has_implied_items = false;
  /// For a stream in time order: so many times real time.
  std::optional<double> pace = {};
};

/// Refuses what no model could satisfy.
void check(const DatasetRequest& request);
/// Refuses what no model with this schema could.
void check(const DatasetRequest& request, const Schema& schema);
/// Refuses what one stream of text cannot hold.
void check_streamable(const DatasetRequest& request);
/// Refuses a model or ids, which `what` names, at a `path` in the dataset's folder.
void check_apart(std::string_view what, const std::filesystem::path& path,
                 const std::filesystem::path& folder);
/// Refuses a folder that holds a dataset with other options, whose files are among the `inputs`, or
/// that cannot be written.
void check_folder(const DatasetRequest& request, std::span<const std::filesystem::path> inputs,
                  bool will_write);

}  // namespace ratesynth::pipeline
