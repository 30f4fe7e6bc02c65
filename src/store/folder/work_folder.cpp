#include "store/folder/work_folder.hpp"

#include <fmt/format.h>

#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <map>

#include "ratesynth/store/files.hpp"
#include "ratesynth/store/folder_survey.hpp"

namespace ratesynth::store {

std::filesystem::path work_path(const std::filesystem::path& folder, std::string_view kind,
                                Range shards) {
  return work_folder(folder) / fmt::format("{}-{}-{}", kind, shards.begin, shards.end);
}

std::vector<WorkEntry> work_entries(const std::filesystem::path& folder, std::string_view kind,
                                    Range shards) {
  std::vector<WorkEntry> entries;
  for (const std::string& name : names_in(work_folder(folder))) {
    Range theirs;
    if (name.starts_with(kind)) {
      std::sscanf(&name[kind.size()], "-%" SCNd64 "-%" SCNd64, &theirs.begin, &theirs.end);
    }
    if (!overlap(theirs, shards).empty()) entries.push_back({work_folder(folder) / name, theirs});
  }
  std::ranges::sort(entries, {}, [](const WorkEntry& entry) { return entry.shards.begin; });
  return entries;
}

std::filesystem::path receipts_beside(const std::filesystem::path& scratch) {
  return scratch.parent_path() /
         scratch.filename().string().replace(0, scratch_kind.size(), receipts_kind);
}

std::string receipt_line(const ShardRecord& record, bool has_order) {
  const std::string events =
      has_order ? fmt::format("{} {} ", record.events, record.test_events) : "";
  return fmt::format("{} {} {} {} {} {} {} {}done\n", record.shard, record.interactions,
                     record.test_interactions, record.bytes, record.checksum,
                     record.cluster_checksum, record.file_checksum, events);
}

void read_receipts(const std::filesystem::path& folder, Range shards, Manifest& manifest) {
  const DatasetPlan& plan = manifest.plan;
  std::vector<std::filesystem::path> files;
  for (const WorkEntry& job : work_entries(folder, receipts_kind, shards)) {
    for (const std::string& name : names_in(job.path)) files.push_back(job.path / name);
  }
  std::map<int64_t, ShardRecord> by_shard;
  for (const ShardRecord& record : manifest.shards) by_shard[record.shard] = record;
  for (const std::filesystem::path& path : files) {
    std::ifstream receipts(path);
    ShardRecord record;
    while (receipts >> record.shard >> record.interactions >> record.test_interactions >>
           record.bytes >> record.checksum >> record.cluster_checksum >> record.file_checksum) {
      if (plan.schema.order) receipts >> record.events >> record.test_events;
      std::string last_word;
      receipts >> last_word;
      if (last_word != "done") break;
      if (!shards.contains(record.shard)) continue;
      ShardRecord& known = by_shard.try_emplace(record.shard, record).first->second;
      if (known != record && known.has_users_of(record) && is_in_place(folder, plan, record)) {
        known = record;
      }
    }
  }
  manifest.shards.clear();
  for (const auto& [shard, record] : by_shard) manifest.shards.push_back(record);
}

}  // namespace ratesynth::store
