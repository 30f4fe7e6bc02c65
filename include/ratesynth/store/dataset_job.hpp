#pragma once

#include "ratesynth/core/log.hpp"
#include "ratesynth/store/folder_survey.hpp"

namespace ratesynth::store {

class FolderLock;

/// One job's claim on its part of a dataset folder, held by one rank for them all. A kill between
/// any two steps leaves a folder that the same command resumes, and a manifest only if it is true.
class DatasetJob {
 public:
  /// Waits while another job writes the same shards. Then records the plan, removes what dead jobs
  /// left, and writes the item ids. A complete dataset is not touched.
  DatasetJob(DatasetTarget target, const Vocabulary& item_ids, Log& log);
  ~DatasetJob();

  /// The part's shards that are still to be written.
  const std::vector<int64_t>& pending() const { return pending_; }
  /// Where this job's ranks keep their partial files.
  const std::filesystem::path& scratch() const { return scratch_; }

  /// Writes the manifest if every shard of every part is in place. Returns those that are.
  Manifest finish();

 private:
  FolderSurvey wait_for_shards(Log& log);
  void clear_folder();
  void remove_dead_scratch();
  void record_plan(const FolderSurvey& survey);
  void remove_work_folder();

  DatasetTarget target_;
  Range shards_;
  std::unique_ptr<FolderLock> lock_;
  std::filesystem::path scratch_;
  std::vector<int64_t> pending_;
};

}  // namespace ratesynth::store
