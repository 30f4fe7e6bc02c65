#pragma once

#include <optional>

#include "ratesynth/core/user_block.hpp"
#include "ratesynth/store/files.hpp"
#include "ratesynth/store/item_names.hpp"

namespace ratesynth::store {

/// Gives a shard's next block of users, or null to abandon the shard.
using BlockSource = std::function<const UserBlock*()>;

/// Writes one rank's shards into a folder that a `DatasetJob` holds. Only making it is collective,
/// if `node` is.
class ShardWriter {
 public:
  /// `scratch` and `lost` are the `DatasetJob`'s.
  ShardWriter(std::filesystem::path folder, std::filesystem::path scratch, const DatasetPlan& plan,
              const Vocabulary& item_ids, std::span<const ShardRecord> lost,
              const NodeTables& node = {});

  /// The shard appears whole or not at all. Returns nothing if it was abandoned. A lost
  /// shard that would come back with other users is an `Error` of the kind altered.
  std::optional<ShardRecord> write(int64_t shard, InteractionCounts counts,
                                   const BlockSource& next_block);
  /// Makes the receipts visible on other nodes.
  void close();

 private:
  std::filesystem::path folder_;
  std::filesystem::path scratch_;
  const DatasetPlan& plan_;
  ItemNames names_;
  std::span<const ShardRecord> lost_;
  std::optional<File> receipts_;
};

/// The bytes of a shard that holds just this block. Nothing is written to disk.
int64_t encoded_bytes(const DatasetPlan& plan, const ItemNames& names, const UserBlock& block);

}  // namespace ratesynth::store
