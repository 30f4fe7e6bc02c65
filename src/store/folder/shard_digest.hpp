#pragma once

#include "ratesynth/core/user_block.hpp"
#include "ratesynth/store/manifest.hpp"
#include "store/checksum.hpp"

namespace ratesynth::store {

/// Counts and hashes a shard's users as they pass, to the same record however they are cut up.
class ShardDigest {
 public:
  explicit ShardDigest(const DatasetPlan& plan) : plan_(plan) {}

  void add(const UserBlock& block);
  /// All but what only the files can tell: `bytes` and `head_checksum`.
  ShardRecord record(int64_t shard) const;

 private:
  struct Part {
    Checksum degrees;
    Checksum items;
    Checksum values;
    int64_t interactions = 0;
  };
  void add(const Interactions& rows, Part& part);

  Part training_;
  Part held_out_;
  Checksum clusters_;
  const DatasetPlan& plan_;
  Buffer<int32_t> degrees_;
};

}  // namespace ratesynth::store
