#pragma once

#include "ratesynth/core/user_block.hpp"
#include "ratesynth/store/dataset_job.hpp"
#include "ratesynth/store/files.hpp"
#include "ratesynth/store/item_names.hpp"

namespace ratesynth::store {

/// Passes on all of a shard's users, in order.
using BlockSource = std::function<void(const TakeBlock&)>;

/// Writes one rank's shards into a folder that a `DatasetJob` holds. Only making it is collective,
/// if `node` is.
class ShardWriter {
 public:
  /// It keeps references to the first two.
  ShardWriter(const DatasetTarget& target, const Assignment& work, const Vocabulary& item_ids,
              const NodeTables& node = {})
      : folder_(target.folder), plan_(target.plan), work_(work), names_(plan_, item_ids, node) {}

  /// The shard appears whole or not at all. A lost shard that would come back with other users is
  /// an `Error`.
  void write(int64_t shard, InteractionCounts counts, const BlockSource& source);
  /// Makes the receipts visible on other nodes.
  void close();

 private:
  const std::filesystem::path& folder_;
  const DatasetPlan& plan_;
  const Assignment& work_;
  ItemNames names_;
  std::optional<File> receipts_;
};

/// The bytes of a shard that holds just this block. Nothing is written to disk.
int64_t encoded_bytes(const DatasetPlan& plan, const ItemNames& names, const UserBlock& block);

/// About the bytes of the plan's `item_table_file`, from some of its rows. Nothing is written
/// either.
double item_table_bytes(const DatasetPlan& plan, const Vocabulary& item_ids,
                        const ItemTable& table);

/// The path that stands for it.
constexpr const char* standard_output = "-";

/// Refuses attributes, which need files of their own.
void check_streamable(const Schema& schema);

/// Writes `users` to standard output as one shard. The plan has a text format, and no split.
void stream_text(const DatasetPlan& plan, const Vocabulary& item_ids, Range users,
                 const BlockSource& source);

}  // namespace ratesynth::store
