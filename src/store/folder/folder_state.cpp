#include <fmt/format.h>

#include <fstream>

#include "ratesynth/store/files.hpp"
#include "ratesynth/store/folder_survey.hpp"
#include "store/folder/work_folder.hpp"

namespace ratesynth::store {
namespace {

/// Nothing if there is no such file, even if another job removes it this very moment.
std::optional<Manifest> find_manifest(const std::filesystem::path& path) {
  if (!file_exists(path)) return std::nullopt;
  std::string text;
  try {
    text = read_file(path);
  } catch (const Error&) {
    if (file_exists(path)) throw;
    return std::nullopt;
  }
  return naming_failures("read", path, [&] { return manifest_from_json(text); });
}

std::optional<FolderState> find_unfinished(const std::filesystem::path& folder, Part part) {
  std::optional<Manifest> plan = find_manifest(plan_path(folder));
  if (!plan) return std::nullopt;
  FolderState state{std::move(*plan)};
  state.manifest.items_file_checksum = 0;
  read_receipts(folder, part.shards_of(state.manifest.plan), state.manifest);
  std::ifstream(parts_path(folder)) >> state.parts;
  return state;
}

}  // namespace

std::optional<FolderState> find_folder_state(const std::filesystem::path& folder, Part part) {
  // A finishing job writes the manifest and then removes the rest, and a repair turns the manifest
  // into the plan, so this order misses neither.
  const std::optional<FolderState> unfinished = find_unfinished(folder, part);
  std::optional<Manifest> manifest = find_manifest(folder / manifest_name);
  if (!manifest) return unfinished ? unfinished : find_unfinished(folder, part);
  require(manifest->is_whole(),
          fmt::format("cannot read {}: it lacks shards", (folder / manifest_name).string()));
  return FolderState{.manifest = std::move(*manifest), .has_manifest = true};
}

FolderState read_folder_state(const std::filesystem::path& folder, Part part) {
  if (!file_exists(folder)) throw_file_error("open", folder);
  if (std::optional<FolderState> state = find_folder_state(folder, part)) return std::move(*state);
  throw Error(
      fmt::format("{} is not a dataset folder: it has no {}", folder.string(), manifest_name));
}

int64_t bytes_on_disk(const std::filesystem::path& folder, const DatasetPlan& plan, int64_t shard) {
  int64_t total = 0;
  for (const std::string& name : plan.files_of(shard)) {
    const int64_t bytes = size_of_file(folder / name);
    if (bytes < 0) return -1;
    total += bytes;
  }
  return total;
}

bool is_in_place(const std::filesystem::path& folder, const DatasetPlan& plan,
                 const ShardRecord& record) {
  return bytes_on_disk(folder, plan, record.shard) == record.bytes;
}

bool has_item_table(const std::filesystem::path& folder, const Manifest& manifest) {
  const std::string name = manifest.plan.item_table_file();
  return name.empty() || size_of_file(folder / name) == manifest.item_table_bytes;
}

std::vector<int64_t> missing_shards(const std::vector<ShardRecord>& records, Range wanted) {
  std::vector<int64_t> missing;
  for (int64_t shard = wanted.begin; shard < wanted.end; ++shard) {
    if (!std::ranges::binary_search(records, shard, {}, &ShardRecord::shard)) {
      missing.push_back(shard);
    }
  }
  return missing;
}

}  // namespace ratesynth::store
