#include "ratesynth/store/dataset_job.hpp"

#include <fmt/format.h>

#include <set>
#include <thread>
#include <utility>

#include "ratesynth/store/time_sort.hpp"
#include "store/folder/card.hpp"
#include "store/folder/folder_lock.hpp"
#include "store/folder/items_file.hpp"
#include "store/folder/work_folder.hpp"

namespace ratesynth::store {
namespace {

/// Leftovers do no harm, so failing to remove them is no reason to stop.
void discard(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

/// All but the lock. The plan goes last, so that no receipt is left to pass for another's.
void discard_work(const std::filesystem::path& folder) {
  for (const std::string_view kind : {scratch_kind, runs_kind, receipts_kind, done_kind}) {
    for (const WorkEntry& entry : work_entries(folder, kind)) discard(entry.path);
  }
  discard(parts_path(folder));
  discard(plan_path(folder));
}

/// The manifest becomes the plan, which still says which files are ours and what they must hold.
void withdraw_manifest(const std::filesystem::path& folder) {
  // There may be none. Without locks, another part may also have been quicker.
  if (rename((folder / manifest_name).c_str(), plan_path(folder).c_str()) != 0 && errno != ENOENT) {
    throw_file_error("remove", folder / manifest_name);
  }
  sync_folder(work_folder(folder));
  sync_folder(folder);
}

void mark_done(const std::filesystem::path& folder, Range shards) {
  if (!shards.empty()) write_file(work_path(folder, done_kind, shards), "");
}

void start_repair(const std::filesystem::path& folder) {
  const Manifest manifest = read_folder_state(folder).manifest;
  const std::filesystem::path items = folder / items_name;
  if (file_exists(items) && checksum_of_file(items) != manifest.items_file_checksum) {
    check_is_no_model(items);
    remove_file(items);
  }
  mark_done(folder, {0, manifest.plan.shards()});
  withdraw_manifest(folder);
}

/// Without locks, this decides between two jobs that start together with different plans.
void check_is_still_ours(const DatasetTarget& target, const DatasetPlan& found) {
  require(first_difference(found, target.plan).empty(),
          fmt::format("another job has started a different dataset in {}", target.folder.string()));
}

/// How many of the shards in `among` are marked as done.
int64_t count_done(const std::vector<WorkEntry>& marks, Range among) {
  int64_t count = 0;
  for (const WorkEntry& mark : marks) {
    count += overlap(mark.shards, among).size();
    among.begin = std::clamp(mark.shards.end, among.begin, among.end);
  }
  return count;
}

}  // namespace

DatasetJob::DatasetJob(DatasetTarget target, const Vocabulary& item_ids, Log& log,
                       const ItemTable& items)
    : target_(std::move(target)), shards_(target_.part.shards_of(target_.plan)) {
  const std::filesystem::path& folder = target_.folder;
  FolderSurvey survey = wait_for_shards(log);
  if (survey.complete) {
    complete_ = std::move(survey.complete);
    if (lock_) remove_work_folder();
    return;
  }
  if (survey.must_clear) clear_folder();
  if (has_foreign_readme(folder)) {
    log.warn(
        fmt::format("{} is someone's own file and stays as it is, so the dataset gets no card; "
                    "{} says what it can reveal",
                    (folder / card_name).string(), manifest_name));
  }
  work_.pending = missing_shards(survey.finished, shards_);
  work_.lost = std::move(survey.lost);
  for (const int64_t shard : work_.pending) {
    for (const std::string& name : target_.plan.files_of(shard)) check_is_no_model(folder / name);
  }
  // This also fences off any rank that outlived its job: it can no longer make or rename a file.
  for (const WorkEntry& dead : work_entries(folder, scratch_kind, shards_)) discard(dead.path);
  work_.scratch = work_path(folder, scratch_kind, shards_).concat("-").concat(unique_name());
  make_folder(work_.scratch);
  if (!work_.pending.empty()) make_folder(receipts_beside(work_.scratch));
  record_plan();
  if (target_.plan.by_time) claim_runs();
  write_item_files(item_ids, items);
  lock_->unlock_bookkeeping();
}

void DatasetJob::write_item_files(const Vocabulary& ids, const ItemTable& table) {
  const std::filesystem::path& folder = target_.folder;
  if (!file_exists(folder / items_name)) {
    PendingFile items(folder / items_name, work_.scratch);
    naming_failures("write", folder / items_name,
                    [&] { write_items(items.path(), target_.plan, ids, table.columns); });
    items.commit();
  }
  if (target_.plan.schema.item_columns.empty()) return;
  Manifest recorded = manifest_from_json(read_file(plan_path(folder)));
  if (has_item_table(folder, recorded)) return;
  const std::filesystem::path path = folder / target_.plan.item_table_file();
  check_is_no_model(path);
  PendingFile file(path, work_.scratch);
  naming_failures("write", path, [&] { write_item_table(file.path(), target_.plan, ids, table); });
  // As with a shard, the record comes before the file.
  recorded.item_table_bytes = size_of_file(file.path());
  recorded.item_table_checksum = checksum_of_file(file.path());
  PendingFile(plan_path(folder), work_.scratch).commit(to_json(recorded));
  file.commit();
}

DatasetJob::~DatasetJob() {
  if (!work_.scratch.empty()) discard(work_.scratch);
}

FolderSurvey DatasetJob::wait_for_shards(Log& log) {
  const std::filesystem::path work = work_folder(target_.folder);
  int failures = 0;
  for (bool has_waited = false;; lock_.reset()) {
    FolderSurvey before = survey_folder(target_);
    if (before.complete && !file_exists(work)) return before;
    make_folder(target_.folder);
    try {
      make_folder(work);
      lock_ = std::make_unique<FolderLock>(lock_path(target_.folder));
    } catch (const Error&) {
      // A job that finishes at this moment takes the work folder away.
      if (++failures < 5) continue;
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
  const DatasetPlan plan = read_folder_state(folder).manifest.plan;
  std::vector<std::string> names = names_in(folder);
  std::erase_if(names, [&](const std::string& name) { return !plan.has_file(name); });
  for (const std::string& name : names) check_is_no_model(folder / name);
  withdraw_manifest(folder);
  remove_card(folder);
  // Shards before receipts and plan, so that no old file can be taken for one of the new dataset.
  for (const std::string& name : names) remove_file(folder / name);
  sync_folder(folder);
  discard_work(folder);
  lock_->unlock_shards({0, shards_.begin});
  lock_->unlock_shards({shards_.end, every_shard.end});
}

void DatasetJob::record_plan() {
  const std::filesystem::path& folder = target_.folder;
  if (file_exists(folder / manifest_name)) start_repair(folder);
  if (!file_exists(plan_path(folder))) {
    PendingFile plan(plan_path(folder), work_.scratch);
    write_file(plan.path(), to_json({target_.plan, {}}));
    plan.commit_if_absent();
  }
  check_is_still_ours(target_, manifest_from_json(read_file(plan_path(folder))).plan);
  const std::string parts = std::to_string(target_.part.count);
  if (file_exists(parts_path(folder)) && read_file(parts_path(folder)) == parts) return;
  PendingFile(parts_path(folder), work_.scratch).commit(parts);
}

void DatasetJob::claim_runs() {
  Range& served = work_.run_shards;
  if (!work_.pending.empty()) served = {work_.pending.front(), work_.pending.back() + 1};
  for (const WorkEntry& runs : work_entries(target_.folder, runs_kind, shards_)) {
    // Those that reach past this job's lock could be removed by another part.
    const bool is_usable = !served.empty() && overlap(runs.shards, served) == served &&
                           overlap(runs.shards, shards_) == runs.shards;
    is_usable ? void(served = runs.shards) : discard(runs.path);
  }
  if (served.empty()) return;
  work_.run_folder = work_path(target_.folder, runs_kind, served);
  make_folder(work_.run_folder);
  const std::vector<std::string> names = names_in(work_.run_folder);
  const std::set<std::string> written(names.begin(), names.end());
  for (int64_t run = 0; run < count_runs(target_.plan); ++run) {
    if (!written.contains(std::to_string(run))) work_.pending_runs.push_back(run);
  }
}

JobOutcome DatasetJob::finish() {
  const int64_t all = target_.plan.shards();
  if (complete_) return {std::move(complete_), all};
  lock_->lock_bookkeeping();
  const std::filesystem::path& folder = target_.folder;
  JobOutcome outcome;
  try {
    if (target_.part.count > 1) {
      const int64_t own = std::ssize(survey_folder(target_).finished);
      if (own == shards_.size()) {
        discard(work_.run_folder);
        mark_done(folder, shards_);
      }
      const std::vector<WorkEntry> marks = work_entries(folder, done_kind);
      outcome.finished_shards = count_done(marks, {0, all}) - count_done(marks, shards_) + own;
    }
    if (target_.part.count == 1 || outcome.finished_shards == all ||
        file_exists(folder / manifest_name)) {
      outcome = survey_all_parts();
    }
  } catch (const Error&) {
    // A part that found every shard in place may have removed the work folder.
    outcome = {survey_folder(target_).complete, all};
    if (!outcome.manifest) throw;
  }
  if (outcome.manifest && lock_->is_current()) remove_work_folder();
  lock_.reset();
  return outcome;
}

JobOutcome DatasetJob::survey_all_parts() {
  const std::filesystem::path& folder = target_.folder;
  const DatasetPlan& plan = target_.plan;
  const std::vector<WorkEntry> marks = work_entries(folder, done_kind);
  FolderState state = read_folder_state(folder);
  Manifest& manifest = state.manifest;
  check_is_still_ours(target_, manifest.plan);
  if (state.has_manifest) return {std::move(manifest), plan.shards()};
  std::erase_if(manifest.shards,
                [&](const ShardRecord& record) { return !is_in_place(folder, plan, record); });
  if (manifest.is_whole() && has_item_table(folder, manifest)) {
    manifest.items_file_checksum = checksum_of_file(folder / items_name);
    write_card(folder, manifest, work_.scratch);
    // The one sync for the renames of all shards.
    sync_folder(folder);
    PendingFile(folder / manifest_name, work_.scratch).commit(to_json(manifest));
    return {std::move(manifest), plan.shards()};
  }
  // Files were lost after they were marked. True marks spare the next parts this survey.
  const auto is_done = [&](Range shards) {
    return missing_shards(manifest.shards, shards).empty();
  };
  const int64_t parts = std::min(target_.part.count, plan.shards());
  for (int64_t part = 0; part < parts && !marks.empty(); ++part) {
    const Range shards = Part{part, parts}.shards_of(plan);
    if (is_done(shards)) mark_done(folder, shards);
  }
  for (const WorkEntry& mark : marks) {
    if (!is_done(mark.shards)) discard(mark.path);
  }
  return {{}, std::ssize(manifest.shards)};
}

void DatasetJob::remove_work_folder() {
  // The lock goes last, so that no new job starts among files that are being removed.
  discard_work(target_.folder);
  discard(lock_path(target_.folder));
  // NFS keeps a removed file, and so its folder, for as long as it is open.
  lock_.reset();
  std::error_code in_use;
  std::filesystem::remove(work_folder(target_.folder), in_use);
}

}  // namespace ratesynth::store
