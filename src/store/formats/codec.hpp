#pragma once

#include "ratesynth/core/user_block.hpp"
#include "ratesynth/store/manifest.hpp"

// What each format provides. Errors do not name the files; the callers do.

namespace ratesynth::store {

struct ShardFiles {
  /// One for each of `DatasetPlan::files_of`. An encoder given empty paths writes to memory.
  std::vector<std::filesystem::path> paths;
  const DatasetPlan& plan;
  Range users;
  InteractionCounts counts;
};

class ShardEncoder {
 public:
  virtual ~ShardEncoder() = default;
  /// Blocks come in order and add up to the users and counts.
  virtual void append(const UserBlock& block) = 0;
  /// Closes the files and returns their bytes.
  virtual int64_t finish() = 0;
};

class ShardDecoder {
 public:
  virtual ~ShardDecoder() = default;
  /// Replaces the block's contents with `users`, who come after any read before. Offsets
  /// are sound, and the rest is unchecked. A format that stores only events calls `derive_rows`.
  virtual void read(Range users, UserBlock& block) = 0;
};

}  // namespace ratesynth::store
