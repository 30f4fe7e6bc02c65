#include "store/folder/receipts.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>

#include "ratesynth/store/files.hpp"
#include "ratesynth/store/folder_survey.hpp"

namespace ratesynth::store {
namespace {

constexpr std::string_view receipts_prefix = "receipts-";

}  // namespace

std::filesystem::path work_folder(const std::filesystem::path& folder) {
  return folder / ".unfinished";
}

std::filesystem::path plan_path(const std::filesystem::path& folder) {
  return work_folder(folder) / "plan.json";
}

std::filesystem::path parts_path(const std::filesystem::path& folder) {
  return work_folder(folder) / "parts";
}

std::filesystem::path new_receipts_path(const std::filesystem::path& folder) {
  return work_folder(folder) / fmt::format("{}{}", receipts_prefix, unique_name());
}

std::string receipt_line(const ShardRecord& record) {
  const std::string events =
      record.events > 0 ? fmt::format("{} {} ", record.events, record.test_events) : "";
  return fmt::format("{} {} {} {} {} {} {} {}done\n", record.shard, record.interactions,
                     record.test_interactions, record.bytes, record.checksum,
                     record.cluster_checksum, record.file_checksum, events);
}

std::vector<ShardRecord> read_receipts(const std::filesystem::path& folder,
                                       const DatasetPlan& plan) {
  std::map<int64_t, ShardRecord> by_shard;
  for (const std::string& name : names_in(work_folder(folder))) {
    if (!name.starts_with(receipts_prefix)) continue;
    std::ifstream receipts(work_folder(folder) / name);
    ShardRecord record;
    while (receipts >> record.shard >> record.interactions >> record.test_interactions >>
           record.bytes >> record.checksum >> record.cluster_checksum >> record.file_checksum) {
      if (plan.timeline.order) receipts >> record.events >> record.test_events;
      std::string last_word;
      receipts >> last_word;
      if (last_word != "done" || !Range{0, plan.shards()}.contains(record.shard)) break;
      // Another build of zlib or HDF5 can give a shard that was made again another size.
      if (!by_shard.contains(record.shard) || is_in_place(folder, plan, record)) {
        by_shard[record.shard] = record;
      }
    }
  }
  std::vector<ShardRecord> records;
  records.reserve(by_shard.size());
  for (const auto& [shard, record] : by_shard) records.push_back(record);
  return records;
}

}  // namespace ratesynth::store
