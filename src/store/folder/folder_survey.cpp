#include "ratesynth/store/folder_survey.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include "ratesynth/store/files.hpp"
#include "ratesynth/store/model_file.hpp"
#include "store/folder/work_folder.hpp"

namespace ratesynth::store {

constexpr const char* foreign_advice =
    "ratesynth removes only what it has recorded as its own, so use another folder, or move that "
    "away";

bool is_dataset_file(const std::string& name) {
  const auto is_shard = [&](const Format* format) {
    const std::string pattern = fmt::format("@(shard|test)-+([0-9]).{}?(.gz)", format->ending);
    return fnmatch(pattern.c_str(), name.c_str(), FNM_EXTMATCH) == 0;
  };
  return name == manifest_name || name == items_name || std::ranges::any_of(formats(), is_shard);
}

std::vector<std::string> dataset_files_in(const std::filesystem::path& folder,
                                          const DatasetPlan& plan) {
  std::vector<std::string> names = names_in(folder);
  std::erase_if(names,
                [&](const auto& name) { return !is_dataset_file(name) && !plan.has_file(name); });
  return names;
}

void check_is_no_model(const std::filesystem::path& path) {
  require(
      !looks_like_a_model(path),
      fmt::format("{} is a model, under a name that the dataset needs; move it out of the folder",
                  path.string()));
}

std::optional<FolderState> find_own_state(const DatasetTarget& target) try {
  return find_folder_state(target.folder, target.part);
} catch (const Error& unreadable) {
  throw Error(fmt::format("{}; {}", unreadable.what(), foreign_advice));
}

FolderSurvey survey_folder(const DatasetTarget& target) {
  const std::filesystem::path& folder = target.folder;
  std::error_code missing;
  if (file_exists(folder) && !std::filesystem::is_directory(folder, missing)) {
    throw Error(fmt::format("cannot write to {}: it is not a folder", folder.string()));
  }
  const auto is_resumed = [&](const std::optional<FolderState>& found) {
    return found && first_difference(found->manifest.plan, target.plan).empty();
  };
  std::optional<FolderState> state = find_own_state(target);
  if (!is_resumed(state)) {
    const std::vector<std::string> names = dataset_files_in(folder, target.plan);
    // A job that has started meanwhile wrote its plan before any of these.
    const std::optional<FolderState> before = std::exchange(state, find_own_state(target));
    for (const std::string& name : names) {
      const auto lists = [&](const auto& found) {
        return found && found->manifest.plan.has_file(name);
      };
      if (lists(before) || lists(state) || !file_exists(folder / name)) continue;
      throw Error(fmt::format("{} has a name like a dataset's file, but no manifest lists it; {}",
                              (folder / name).string(), foreign_advice));
    }
  }
  if (!state) return {};
  if (!is_resumed(state)) {
    if (target.overwrite) return {.must_clear = true};
    throw Error(fmt::format(
        "{} holds a dataset made with {}; use another folder, or pass {} to replace it",
        folder.string(), first_difference(state->manifest.plan, target.plan), option("overwrite")));
  }

  FolderSurvey survey;
  const Range own = target.part.shards_of(target.plan);
  for (const ShardRecord& record : state->manifest.shards) {
    if (!own.contains(record.shard)) continue;
    (is_in_place(folder, target.plan, record) ? survey.finished : survey.lost).push_back(record);
  }
  survey.has_item_table = has_item_table(folder, state->manifest);
  if (state->has_manifest && survey.lost.empty() && survey.has_item_table &&
      file_exists(folder / items_name)) {
    survey.complete = std::move(state->manifest);
  }
  return survey;
}

int64_t room_for(const DatasetTarget& target, const FolderSurvey& survey) {
  int64_t room = free_bytes_at(target.folder);
  if (room == std::numeric_limits<int64_t>::max()) return room;
  const auto reclaim = [&](const auto& path) { room += std::max<int64_t>(0, size_of_file(path)); };
  const Range cleared = survey.must_clear ? every_shard : target.part.shards_of(target.plan);
  for (const std::string_view kind : {scratch_kind, runs_kind}) {
    for (const WorkEntry& entry : work_entries(target.folder, kind, cleared)) {
      for (const std::string& name : names_in(entry.path)) reclaim(entry.path / name);
    }
  }
  if (!survey.must_clear) return room;
  for (const std::string& name : dataset_files_in(target.folder, target.plan))
    reclaim(target.folder / name);
  return room;
}

}  // namespace ratesynth::store
