#pragma once

#include "ratesynth/core/log.hpp"
#include "ratesynth/store/folder_survey.hpp"

namespace ratesynth::store {

class FolderLock;

/// What every rank of a job needs to know.
struct Assignment {
  /// The part's shards that are still to be written.
  std::vector<int64_t> pending = {};
  /// The records that the folder has of any of those.
  std::vector<ShardRecord> lost = {};
  /// The folder for the job's partial files.
  std::string scratch = {};
  /// For a sort by time: the folder of its runs, the shards that they serve, and the runs that are
  /// still to be written.
  std::string run_folder = {};
  Range run_shards = {};
  std::vector<int64_t> pending_runs = {};
};

struct JobOutcome {
  /// Once the dataset is complete.
  std::optional<Manifest> manifest = {};
  /// Those of this part, and of the parts that have ended.
  int64_t finished_shards = 0;
  bool was_stopped = false;
};

/// One job's claim on its part of a dataset folder, held by one rank for them all. A kill between
/// any two steps leaves a folder that the same command resumes, and a manifest only if it is true.
/// Only the part that ends last asks the file system about the shards of others.
class DatasetJob {
 public:
  /// Waits while another job writes the same shards. Then records the plan, removes what dead jobs
  /// left, and writes the items' ids and attributes. A complete dataset is not touched.
  DatasetJob(DatasetTarget target, const Vocabulary& item_ids, Log& log,
             const ItemTable& items = {});
  ~DatasetJob();

  const Assignment& assignment() const { return work_; }

  /// Writes the manifest if every shard of every part is in place.
  JobOutcome finish();

 private:
  FolderSurvey wait_for_shards(Log& log);
  void clear_folder();
  void record_plan();
  void claim_runs();
  JobOutcome survey_all_parts();
  void write_item_files(const Vocabulary& ids, const ItemTable& table);
  void remove_work_folder();

  DatasetTarget target_;
  Range shards_;
  std::unique_ptr<FolderLock> lock_;
  Assignment work_;
  std::optional<Manifest> complete_;
};

}  // namespace ratesynth::store
