#pragma once

#include <optional>

#include "ratesynth/store/manifest.hpp"

namespace ratesynth::store {

/// Part `index`, from 0, of `count` consecutive shares of a dataset's shards.
struct Part {
  int64_t index = 0;
  int64_t count = 1;

  Range shards_of(const DatasetPlan& plan) const { return even_share(plan.shards(), count, index); }
};

/// What a job is asked to write.
struct DatasetTarget {
  std::filesystem::path folder;
  DatasetPlan plan;
  Part part;
  /// Replace a different dataset rather than refuse it.
  bool overwrite = false;
};

/// How the folder stands to the target.
struct FolderSurvey {
  /// It holds another dataset, which `overwrite` allows to be removed.
  bool must_clear = false;
  /// The shards of the target's part whose files are in place.
  std::vector<ShardRecord> finished = {};
  /// Those that were once written, and whose files are now missing or of another size.
  std::vector<ShardRecord> lost = {};
  /// The items' attributes are in place.
  bool has_item_table = false;
  /// The manifest, if it, the items' files and the part's shards are all in place.
  std::optional<Manifest> complete = {};
};

/// Only reads, and asks the file system only about the target's part. Throws an `Error` if the
/// folder holds another dataset that may not be replaced, or if it is to be started afresh and has
/// a dataset file that no manifest or plan there lists.
FolderSurvey survey_folder(const DatasetTarget& target);

/// The free space where the folder is or will be, with what the job will itself remove or reuse.
int64_t room_for(const DatasetTarget& target, const FolderSurvey& survey);

/// Whether a dataset could have a file of this name, or a reader of shard-* take it for one.
bool is_dataset_file(const std::string& name);
/// Those in the folder, and its files of this plan. An items.csv may be anyone's otherwise.
std::vector<std::string> dataset_files_in(const std::filesystem::path& folder,
                                          const DatasetPlan& plan);

/// Throws an `Error` if this file, which is about to be replaced or removed, is someone's model.
void check_is_no_model(const std::filesystem::path& path);

/// What a dataset folder says of itself. The shards' files may since have been lost or changed.
struct FolderState {
  /// From manifest.json, or else from the plan and the receipts of an unfinished run.
  Manifest manifest;
  bool has_manifest = false;
  /// Into how many parts the latest job cut an unfinished folder.
  int64_t parts = 1;
};

/// Nothing if the folder has neither a manifest nor a plan. Safe while jobs write to it. Only the
/// receipts of `part` are read.
std::optional<FolderState> find_folder_state(const std::filesystem::path& folder, Part part = {});
/// Likewise, but an `Error` also tells a job how to go on.
std::optional<FolderState> find_own_state(const DatasetTarget& target);
/// Throws an `Error` where `find_folder_state` finds nothing.
FolderState read_folder_state(const std::filesystem::path& folder, Part part = {});

/// The summed size of the shard's files, or -1 if one is missing.
int64_t bytes_on_disk(const std::filesystem::path& folder, const DatasetPlan& plan, int64_t shard);
bool is_in_place(const std::filesystem::path& folder, const DatasetPlan& plan,
                 const ShardRecord& record);
/// Whether that is in place, if the plan has one.
bool has_item_table(const std::filesystem::path& folder, const Manifest& manifest);

/// The shards among `wanted` that `records`, which are in order, lack.
std::vector<int64_t> missing_shards(const std::vector<ShardRecord>& records, Range wanted);

}  // namespace ratesynth::store
