#include "ratesynth/store/dataset_job.hpp"

#include <fmt/format.h>

#include <cinttypes>
#include <cstdio>
#include <thread>
#include <utility>

#include "ratesynth/store/folder_survey.hpp"
#include "store/checksum.hpp"
#include "store/folder/folder_lock.hpp"
#include "store/folder/items_file.hpp"
#include "store/folder/receipts.hpp"

namespace ratesynth::store {
namespace {

constexpr Range every_shard{0, max_shards};

/// Leftovers do no harm, so failing to remove them is no reason to stop.
void discard(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

void discard_all_but_the_lock(const std::filesystem::path& work) {
  for (const std::string& name : names_in(work)) {
    if (name != FolderLock::file_name) discard(work / name);
  }
}

}  // namespace

DatasetJob::DatasetJob(DatasetTarget target, const Vocabulary& item_ids, Log& log)
    : target_(std::move(target)), shards_(target_.part.shards_of(target_.plan)) {
  const std::filesystem::path& folder = target_.folder;
  const FolderSurvey survey = wait_for_shards(log);
  if (!survey.is_complete) {
    if (survey.must_clear) clear_folder();
    remove_dead_scratch();
    scratch_ = work_folder(folder) /
               fmt::format("scratch-{}-{}-{}", shards_.begin, shards_.end, unique_name());
    make_folder(scratch_);
    record_plan(survey);
    if (!file_exists(folder / items_name)) {
      PendingFile items(folder / items_name, scratch_);
      naming_failures("write", folder / items_name,
                      [&] { write_items(items.path(), target_.plan, item_ids); });
      items.commit();
    }
    pending_ = missing_shards(survey.finished, shards_);
  }
  if (lock_) lock_->unlock_bookkeeping();
}

DatasetJob::~DatasetJob() {
  if (!scratch_.empty()) discard(scratch_);
}

FolderSurvey DatasetJob::wait_for_shards(Log& log) {
  const std::filesystem::path work = work_folder(target_.folder);
  for (bool has_waited = false;; lock_.reset()) {
    FolderSurvey before = survey_folder(target_);
    if (before.is_complete && !file_exists(work)) return before;
    make_folder(target_.folder);
    try {
      make_folder(work);
      lock_ = std::make_unique<FolderLock>(target_.folder);
    } catch (const Error&) {
      // A job that finishes at this moment takes the work folder away.
      if (before.is_complete && !file_exists(work)) return before;
      if (!before.is_complete && survey_folder(target_).is_complete) continue;
      throw;
    }
    if (lock_->try_lock_shards(before.must_clear ? every_shard : shards_)) {
      lock_->lock_bookkeeping();
      FolderSurvey now = survey_folder(target_);
      if (lock_->is_current() && now.must_clear == before.must_clear) return now;
      continue;
    }
    if (!std::exchange(has_waited, true)) {
      log.note(fmt::format("waiting for another job that is writing {}", target_.folder.string()));
    }
    // Longer for a large dataset, whose survey asks the file system about every shard.
    std::this_thread::sleep_for(std::chrono::milliseconds(200 + before.finished.size()));
  }
}

void DatasetJob::clear_folder() {
  const std::filesystem::path& folder = target_.folder;
  remove_file(folder / manifest_name);
  sync_folder(folder);
  // Shards before receipts and plan, so that no old file can be taken for one of the new dataset.
  for (const std::string& name : names_in(folder)) {
    if (is_dataset_file(name)) remove_file(folder / name);
  }
  discard_all_but_the_lock(work_folder(folder));
  lock_->unlock_shards({0, shards_.begin});
  lock_->unlock_shards({shards_.end, every_shard.end});
}

// This also fences off any rank that outlived its job: it can no longer make or rename a file.
void DatasetJob::remove_dead_scratch() {
  const std::filesystem::path work = work_folder(target_.folder);
  for (const std::string& name : names_in(work)) {
    Range theirs;
    if (std::sscanf(name.c_str(), "scratch-%" SCNd64 "-%" SCNd64, &theirs.begin, &theirs.end) ==
            2 &&
        !overlap(theirs, shards_).empty()) {
      discard(work / name);
    }
  }
}

void DatasetJob::record_plan(const FolderSurvey& survey) {
  const std::filesystem::path& folder = target_.folder;
  PendingFile plan(plan_path(folder), scratch_);
  write_new_file(plan.path(), to_json({target_.plan, {}}));
  // Without locks, this decides between two jobs that start together with different plans.
  if (!plan.commit_if_absent() && survey_folder(target_).must_clear) {
    throw Error(
        fmt::format("another job has just started a different dataset in {}", folder.string()));
  }
  replace_file(parts_path(folder), std::to_string(target_.part.count), scratch_);

  if (!file_exists(folder / manifest_name)) return;
  // The manifest names files that are gone, so it turns back into receipts.
  std::string receipts;
  for (const ShardRecord& record : survey.finished) receipts += receipt_line(record);
  replace_file(new_receipts_path(folder), receipts, scratch_);
  remove_file(folder / manifest_name);
}

Manifest DatasetJob::finish() {
  if (lock_) lock_->lock_bookkeeping();
  FolderSurvey survey = survey_folder(target_);
  Manifest manifest{target_.plan, std::move(survey.finished)};
  if (manifest.is_whole() && !survey.is_complete) {
    manifest.items_file_checksum = checksum_of(read_file(target_.folder / items_name));
    try {
      replace_file(target_.folder / manifest_name, to_json(manifest), scratch_);
    } catch (const Error&) {
      // Without locks, a part that finished at the same moment may have removed the scratch folder.
      if (!survey_folder(target_).is_complete) throw;
    }
  }
  if (manifest.is_whole() && lock_ && lock_->is_current()) remove_work_folder();
  lock_.reset();
  return manifest;
}

void DatasetJob::remove_work_folder() {
  const std::filesystem::path work = work_folder(target_.folder);
  // The lock goes last, so that no new job starts among files that are being removed.
  discard_all_but_the_lock(work);
  discard(work / FolderLock::file_name);
  // NFS keeps a removed file, and so its folder, for as long as it is open.
  lock_.reset();
  std::error_code in_use;
  std::filesystem::remove(work, in_use);
}

}  // namespace ratesynth::store
