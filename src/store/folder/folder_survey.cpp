#include "ratesynth/store/folder_survey.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include "ratesynth/store/files.hpp"
#include "ratesynth/store/model_file.hpp"
#include "store/folder/work_folder.hpp"

namespace ratesynth::store {

bool is_dataset_file(const std::string& name) {
  const auto is_shard = [&](const Format* format) {
    const std::string pattern = fmt::format("@(shard|test)-+([0-9]).{}?(.gz)", format->ending);
    return fnmatch(pattern.c_str(), name.c_str(), FNM_EXTMATCH) == 0;
  };
  return name == manifest_name || name == items_name || std::ranges::any_of(formats(), is_shard);
}

void check_is_no_model(const std::filesystem::path& path) {
  require(
      !looks_like_a_model(path),
      fmt::format("{} is a model, under a name that the dataset needs; move it out of the folder",
                  path.string()));
}

FolderSurvey survey_folder(const DatasetTarget& target) {
  const std::filesystem::path& folder = target.folder;
  const auto in_the_way = [&](std::string_view what) -> FolderSurvey {
    if (target.overwrite) return {.must_clear = true};
    throw Error(
        fmt::format("{}; use another folder, or pass {} to replace it", what, option("overwrite")));
  };

  std::error_code missing;
  if (file_exists(folder) && !std::filesystem::is_directory(folder, missing)) {
    throw Error(fmt::format("cannot write to {}: it is not a folder", folder.string()));
  }
  std::vector<std::string> names;
  std::optional<FolderState> state;
  try {
    state = find_folder_state(folder, target.part);
    if (!state) {
      names = names_in(folder);
      // A job that has started meanwhile wrote its plan before any of these.
      state = find_folder_state(folder, target.part);
    }
  } catch (const Error& unreadable) {
    return in_the_way(unreadable.what());
  }
  if (!state) {
    const auto stray = std::ranges::find_if(names, is_dataset_file);
    if (stray == names.end()) return {};
    return in_the_way(fmt::format("{} holds {} of an unknown dataset", folder.string(), *stray));
  }
  if (const auto difference = first_difference(state->manifest.plan, target.plan);
      !difference.empty()) {
    return in_the_way(fmt::format("{} holds a dataset made with {}", folder.string(), difference));
  }

  FolderSurvey survey;
  const Range own = target.part.shards_of(target.plan);
  for (const ShardRecord& record : state->manifest.shards) {
    if (!own.contains(record.shard)) continue;
    (is_in_place(folder, target.plan, record) ? survey.finished : survey.lost).push_back(record);
  }
  if (state->has_manifest && survey.lost.empty() && file_exists(folder / items_name)) {
    survey.complete = std::move(state->manifest);
  }
  return survey;
}

int64_t room_for(const DatasetTarget& target, const FolderSurvey& survey) {
  std::error_code unknown;
  const std::filesystem::space_info space =
      std::filesystem::space(nearest_existing(target.folder), unknown);
  // Some network and FUSE mounts report no size.
  if (unknown || space.capacity == 0) return std::numeric_limits<int64_t>::max();

  auto room = static_cast<int64_t>(space.available);
  const auto reclaim = [&](const auto& path) { room += std::max<int64_t>(0, size_of_file(path)); };
  const Range cleared = survey.must_clear ? every_shard : target.part.shards_of(target.plan);
  for (const WorkEntry& scratch : work_entries(target.folder, scratch_kind, cleared)) {
    for (const std::string& name : names_in(scratch.path)) reclaim(scratch.path / name);
  }
  for (const std::string& name :
       survey.must_clear ? names_in(target.folder) : std::vector<std::string>()) {
    if (is_dataset_file(name)) reclaim(target.folder / name);
  }
  return room;
}

}  // namespace ratesynth::store
