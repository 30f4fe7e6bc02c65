#pragma once

#include "ratesynth/core/user_block.hpp"
#include "ratesynth/store/manifest.hpp"
#include "store/checksum.hpp"

namespace ratesynth::store {

/// Counts and hashes a shard's users as they pass, to the same record however they are cut up.
class ShardDigest {
 public:
  /// Blocks in time order do not show the interactions, so it takes those as `told`.
  ShardDigest(const DatasetPlan& plan, InteractionCounts told) : plan_(plan) {
    if (plan.by_time) counts_ = {told.training, told.held_out};
  }

  void add(const UserBlock& block);
  /// All but what only the files can tell: `bytes` and `file_checksum`.
  ShardRecord record(int64_t shard);

 private:
  struct PartSums {
    BlockPart part;
    Checksum lengths = {};
    Checksum items = {};
    std::map<std::string, Checksum> columns = {};
  };

  std::array<PartSums, 4> tables_{
      {{{false, false}}, {{false, true}}, {{true, false}}, {{true, true}}}};
  InteractionCounts counts_;
  Checksum clusters_;
  std::map<std::string, Checksum> attributes_;
  const DatasetPlan& plan_;
  Buffer<int32_t> lengths_;
};

/// See `ShardRecord::file_checksum`.
uint64_t file_checksum(const DatasetPlan& plan, const std::vector<std::filesystem::path>& paths);

}  // namespace ratesynth::store
