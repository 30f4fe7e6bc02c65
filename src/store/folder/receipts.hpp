#pragma once

#include "ratesynth/store/manifest.hpp"

// Until the manifest is written, each rank notes the shards it finishes in a file of its own, so
// that neither resuming nor finishing has to read any shard again.

namespace ratesynth::store {

/// Where a dataset keeps its plan, receipts and partial files while it is unfinished.
std::filesystem::path work_folder(const std::filesystem::path& folder);
std::filesystem::path plan_path(const std::filesystem::path& folder);
/// Holds `FolderState::parts`.
std::filesystem::path parts_path(const std::filesystem::path& folder);

std::filesystem::path new_receipts_path(const std::filesystem::path& folder);
std::string receipt_line(const ShardRecord& record);
/// At most one for each shard, in order. A line that a kill cut short is passed over.
std::vector<ShardRecord> read_receipts(const std::filesystem::path& folder,
                                       const DatasetPlan& plan);

}  // namespace ratesynth::store
