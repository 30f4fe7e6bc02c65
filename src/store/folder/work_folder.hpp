#pragma once

#include "ratesynth/store/manifest.hpp"

// Until the manifest is written, a dataset keeps its state in a work folder. The names there say
// which shards they concern, so that a part opens only its own.

namespace ratesynth::store {

inline Path work_folder(const Path& folder) { return folder / ".unfinished"; }
/// A manifest without shards, or one that was withdrawn.
inline Path plan_path(const Path& folder) { return work_folder(folder) / "plan.json"; }
/// Holds `FolderState::parts`.
inline Path parts_path(const Path& folder) { return work_folder(folder) / "parts"; }
inline Path lock_path(const Path& folder) { return work_folder(folder) / "lock"; }

/// A folder of one job's partial files.
constexpr std::string_view scratch_kind = "scratch";
/// A folder in which each rank of one job notes the shards it finishes, so that neither resuming
/// nor finishing has to read any shard again.
constexpr std::string_view receipts_kind = "receipts";
/// A folder of the sorted runs from which these shards are merged. It outlasts a job that dies.
constexpr std::string_view runs_kind = "runs";
/// An empty file: these shards were seen in place. It only says when a full survey is worthwhile.
constexpr std::string_view done_kind = "done";

struct WorkEntry {
  std::filesystem::path path;
  Range shards;
};

constexpr Range every_shard{0, max_shards};

/// "KIND-BEGIN-END"
std::filesystem::path work_path(const std::filesystem::path& folder, std::string_view kind,
                                Range shards);
/// Those that concern any of `shards`, by their first shard. It costs one listing.
std::vector<WorkEntry> work_entries(const std::filesystem::path& folder, std::string_view kind,
                                    Range shards = every_shard);

std::filesystem::path receipts_beside(const std::filesystem::path& scratch);
std::string receipt_line(const ShardRecord& record, bool has_order);
/// Adds the receipts of `shards` to the manifest. A line that a kill cut short is passed over.
void read_receipts(const std::filesystem::path& folder, Range shards, Manifest& manifest);

}  // namespace ratesynth::store
