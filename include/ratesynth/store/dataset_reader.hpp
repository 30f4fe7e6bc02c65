#pragma once

#include <functional>

#include "ratesynth/core/user_block.hpp"
#include "ratesynth/store/item_names.hpp"

namespace ratesynth::store {

struct OpenShard;
/// Keeps a shard open between reads, so that one further on need not scan its text from the start.
using Bookmark = std::shared_ptr<OpenShard>;

/// Replaces its argument with the next events in time order, and says whether there were any.
using EventStream = std::function<bool(Events&)>;

/// A complete dataset folder of any format. Nothing here is collective.
class DatasetReader {
 public:
  explicit DatasetReader(std::filesystem::path folder);

  const Manifest& manifest() const { return manifest_; }
  /// The reference's own ids, by real item.
  Vocabulary item_ids() const;
  /// It checks the file first. Each call of its `rows` reads from the file's start.
  ItemTable item_table() const;

  /// Passes the `wanted` users to `take` in order, in blocks of bounded size. Training and held-out
  /// interactions come as one row.
  void read(Range wanted, const std::function<void(const Interactions&)>& take) const;

  /// Likewise their events, if the plan's timeline has order.
  void read_events(Range wanted, const std::function<void(const Events&)>& take) const;
  /// Likewise, with the held-out part kept apart.
  void read_blocks(Range wanted, const TakeBlock& take, Bookmark* bookmark = nullptr) const;
  /// Refuses a dataset in time order, as those three do.
  void check_is_by_user() const;
  /// `read_blocks`, except that a dataset in time order gives just the users' attributes.
  void read_users(Range wanted, const TakeBlock& take, Bookmark* bookmark) const;
  /// Of a dataset in time order. The stream keeps a reference to this.
  EventStream read_by_time(bool held_out) const;

 private:
  std::filesystem::path folder_;
  Manifest manifest_;
  std::shared_ptr<const ItemNames> names_;
};

/// Passes the `wanted` users of one shard to `take`, in blocks of bounded size whose structure has
/// been checked. Once all of the shard is read, its checksums are checked after the last block.
/// In time order it gives just their attributes, and checks no checksum of those.
/// An `Error` is of the kind missing, truncated or altered, and does not name the shard.
void read_shard(const std::filesystem::path& folder, const DatasetPlan& plan,
                const ItemNames& names, const ShardRecord& record, Range wanted,
                const TakeBlock& take, Bookmark* bookmark = nullptr);

/// Like `read_shard` for a whole shard in time order, but a block at each call, until one returns
/// false. It keeps references to the plan and the names.
std::function<bool(UserBlock&)> open_by_time(const std::filesystem::path& folder,
                                             const DatasetPlan& plan, const ItemNames& names,
                                             const ShardRecord& record);

/// Reads and checks the folder's item ids, with errors like those of `read_shard`.
Vocabulary read_item_ids(const std::filesystem::path& folder, const Manifest& manifest);
/// Likewise checks the bytes of the items' attributes, which the plan has.
void check_item_table(const std::filesystem::path& folder, const Manifest& manifest);

}  // namespace ratesynth::store
