#include "store/folder/folder_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "store/folder/work_folder.hpp"

namespace ratesynth::store {
namespace {

constexpr Range bookkeeping_byte{0, 1};
Range bytes_of(Range shards) { return {shards.begin + 1, shards.end + 1}; }

}  // namespace

FolderLock::FolderLock(const std::filesystem::path& folder)
    : path_(work_folder(folder) / file_name), file_(path_, O_RDWR | O_CREAT) {}

bool FolderLock::request(int command, int type, Range bytes) {
  if (bytes.empty()) return true;
  struct flock lock {};
  lock.l_type = static_cast<short>(type);
  lock.l_whence = SEEK_SET;
  lock.l_start = bytes.begin;
  lock.l_len = bytes.size();
  return fcntl(file_.descriptor(), command, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool FolderLock::try_lock_shards(Range shards) {
  return request(F_OFD_SETLK, F_WRLCK, bytes_of(shards));
}

void FolderLock::unlock_shards(Range shards) { request(F_OFD_SETLK, F_UNLCK, bytes_of(shards)); }

void FolderLock::lock_bookkeeping() { request(F_OFD_SETLKW, F_WRLCK, bookkeeping_byte); }

void FolderLock::unlock_bookkeeping() { request(F_OFD_SETLK, F_UNLCK, bookkeeping_byte); }

bool FolderLock::is_current() const {
  struct stat named {};
  struct stat held {};
  return stat(path_.c_str(), &named) == 0 && fstat(file_.descriptor(), &held) == 0 &&
         named.st_ino == held.st_ino;
}

}  // namespace ratesynth::store
