#pragma once

#include "ratesynth/core/range.hpp"
#include "ratesynth/store/files.hpp"

namespace ratesynth::store {

/// Byte-range locks on one file: one for each shard, and one for the folder's bookkeeping. The
/// system drops them when a job dies, so none is ever stale.
///
/// They only save work. Where the file system has no locks every request succeeds, and the folder
/// stays sound, because jobs with one plan write equal files under private names and rename them.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);

  bool try_lock_shards(Range shards);
  void unlock_shards(Range shards);
  /// Waits for the lock, which is only ever held briefly.
  void lock_bookkeeping();
  void unlock_bookkeeping();

  /// False once a finishing job has removed the file, after which its locks exclude nobody new.
  bool is_current() const;

  static constexpr const char* file_name = "lock";

 private:
  bool request(int command, int type, Range bytes);

  std::filesystem::path path_;
  File file_;
};

}  // namespace ratesynth::store
