#pragma once

#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/log.hpp"
#include "ratesynth/store/folder_survey.hpp"

namespace ratesynth::pipeline {

struct VerifyRequest {
  std::filesystem::path folder;
  /// With this, the dataset may be unfinished.
  std::optional<store::Part> part = {};
  bool remove_damaged = false;
};

struct Verification {
  /// On rank 0, with the shards that were checked.
  store::Manifest manifest;
  /// A line for each, on rank 0.
  std::vector<std::string> faults = {};
  /// Files of the right size with the wrong contents remain, which generating would not replace.
  bool has_altered = false;
};

/// Whether this generator made the dataset. Otherwise `verify` removes nothing.
bool is_repairable(const store::DatasetPlan& plan);

/// Collective.
Verification verify(Collective& ranks, const VerifyRequest& request, Log& log);

/// Names the shards among `wanted` that an unfinished folder lacks, a run of them on each line.
std::vector<std::string> missing_shard_lines(const store::FolderState& state, Range wanted);

}  // namespace ratesynth::pipeline
