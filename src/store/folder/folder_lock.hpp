#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "ratesynth/store/files.hpp"

namespace ratesynth::store {

/// Byte-range locks on one file: one for each shard, and one for the folder's bookkeeping. The
/// system drops them when a job dies, so none is ever stale.
///
/// They only save work. Where the file system has no locks every request succeeds, and the folder
/// stays sound, because jobs with one plan write equal files under private names and rename them.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& path)
      : path_(path), file_(path, O_RDWR | O_CREAT) {}

  bool try_lock_shards(Range shards) { return file_.lock(F_OFD_SETLK, F_WRLCK, bytes_of(shards)); }
  void unlock_shards(Range shards) { file_.lock(F_OFD_SETLK, F_UNLCK, bytes_of(shards)); }
  /// Waits for the lock, which is only ever held briefly.
  void lock_bookkeeping() { file_.lock(F_OFD_SETLKW, F_WRLCK, bookkeeping_byte); }
  void unlock_bookkeeping() { file_.lock(F_OFD_SETLK, F_UNLCK, bookkeeping_byte); }

  /// False once a finishing job has removed the file, after which its locks exclude nobody new.
  bool is_current() const {
    struct stat named {};
    struct stat held {};
    return stat(path_.c_str(), &named) == 0 && fstat(file_.descriptor(), &held) == 0 &&
           named.st_ino == held.st_ino;
  }

 private:
  static constexpr Range bookkeeping_byte{0, 1};
  static Range bytes_of(Range shards) { return {shards.begin + 1, shards.end + 1}; }

  std::filesystem::path path_;
  File file_;
};

}  // namespace ratesynth::store
