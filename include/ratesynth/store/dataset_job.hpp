#pragma once

#include "ratesynth/core/log.hpp"
#include "ratesynth/store/folder_survey.hpp"

namespace ratesynth::store {

class FolderLock;

struct JobOutcome {
  /// Once the dataset is complete.
  std::optional<Manifest> manifest = {};
  /// Those of this part, and of the parts that have ended.
  int64_t finished_shards = 0;
};

/// One job's claim on its part of a dataset folder, held by one rank for them all. A kill between
/// any two steps leaves a folder that the same command resumes, and a manifest only if it is true.
/// Only the part that ends last asks the file system about the shards of others.
class DatasetJob {
 public:
  /// Waits while another job writes the same shards. Then records the plan, removes what dead jobs
  /// left, and writes the item ids. A complete dataset is not touched.
  DatasetJob(DatasetTarget target, const Vocabulary& item_ids, Log& log);
  ~DatasetJob();

  /// The part's shards that are still to be written.
  const std::vector<int64_t>& pending() const { return pending_; }
  /// The records that the folder has of any of those.
  const std::vector<ShardRecord>& lost() const { return lost_; }
  /// Where this job's ranks keep their partial files.
  const std::filesystem::path& scratch() const { return scratch_; }

  /// Writes the manifest if every shard of every part is in place.
  JobOutcome finish();
  /// Gives up a repair, and leaves the manifest as it was found.
  void put_manifest_back();

 private:
  FolderSurvey wait_for_shards(Log& log);
  void clear_folder();
  void withdraw_manifest();
  void record_plan();
  JobOutcome survey_all_parts();
  void write_manifest(Manifest& manifest);
  void remove_work_folder();

  DatasetTarget target_;
  Range shards_;
  std::unique_ptr<FolderLock> lock_;
  std::filesystem::path scratch_;
  std::vector<int64_t> pending_;
  std::vector<ShardRecord> lost_;
  std::optional<Manifest> complete_;
};

}  // namespace ratesynth::store
