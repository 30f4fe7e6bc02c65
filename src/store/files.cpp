#include "ratesynth/store/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <random>
#include <utility>

namespace ratesynth::store {

namespace {

std::atomic<const char*> latest_pending_path = nullptr;

bool try_lock(const File& file) { return file.lock(F_OFD_SETLK, F_WRLCK, {0, 1}); }

/// The `PendingFile`s that killed processes left beside `target`.
void remove_abandoned_versions(const std::filesystem::path& target) {
  const std::string stem = target.filename();
  for (const std::string& name : names_in(folder_of(target))) {
    if (!name.starts_with(stem) ||
        name.size() != stem.size() + sizeof(".0123456789abcdef.partial") - 1 ||
        fnmatch(".+([0-9a-f]).partial", &name[stem.size()], FNM_EXTMATCH) != 0) {
      continue;
    }
    const std::filesystem::path path = folder_of(target) / name;
    try {
      if (try_lock(File(path, O_WRONLY))) remove_file(path);
    } catch (const Error&) {
      continue;  // It is someone else's, or has just been committed.
    }
  }
}

}  // namespace

void throw_file_error(std::string_view action, const std::filesystem::path& path) {
  const int cause = errno;
  throw Error(fmt::format("cannot {} {}: {}", action, path.string(), std::strerror(cause)));
}

File::File(std::filesystem::path path, int flags, Access access)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), flags | O_CLOEXEC, static_cast<mode_t>(access))) {
  if (descriptor_ < 0) throw_file_error((flags & O_CREAT) != 0 ? "write" : "open", path_);
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0) throw_file_error("write", path_);
    bytes.remove_prefix(written);
  }
}

bool File::lock(int command, int type, Range bytes) const {
  struct flock request {};
  request.l_type = static_cast<short>(type);
  request.l_start = bytes.begin;
  request.l_len = bytes.size();
  return bytes.empty() || fcntl(descriptor_, command, &request) == 0 ||
         (errno != EAGAIN && errno != EACCES);
}

void File::sync() {
  // EINVAL: the file system has nothing to sync for this kind of file.
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw_file_error("write", path_);
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) throw_file_error("write", path_);
}

PendingFile::PendingFile(std::filesystem::path target, const std::filesystem::path& scratch)
    : target_(std::move(target)),
      path_(scratch / fmt::format("{}.{}.partial", target_.filename().string(), unique_name())) {}

PendingFile::PendingFile(const std::filesystem::path& target, Access access)
    : PendingFile(target, target.parent_path()) {
  remove_abandoned_versions(target_);
  try_lock(held_.emplace(path_, O_WRONLY | O_CREAT | O_EXCL, access));
  latest_pending_path = path_.c_str();
}

PendingFile::~PendingFile() {
  held_.reset();
  unlink(path_.c_str());
  const char* own = path_.c_str();
  latest_pending_path.compare_exchange_strong(own, nullptr);
}

void PendingFile::rename_into_place() {
  File(path_, O_RDONLY).sync();
  if (rename(path_.c_str(), target_.c_str()) != 0) throw_file_error("write", target_);
}

void PendingFile::commit() {
  rename_into_place();
  sync_folder(target_.parent_path());
}

void PendingFile::commit(std::string_view bytes) {
  write_file(path_, bytes);
  commit();
}

bool PendingFile::commit_if_absent() {
  File(path_, O_RDONLY).sync();
  // Only a link fails atomically on an existing name everywhere, NFS included.
  if (link(path_.c_str(), target_.c_str()) == 0) {
    sync_folder(target_.parent_path());
    return true;
  }
  // Object stores and FAT have no links.
  if (file_exists(target_)) return false;
  commit();
  return true;
}

void remove_pending_file() noexcept {
  if (const char* path = latest_pending_path) unlink(path);
}

std::string unique_name() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}", entropy(), entropy());
}

bool file_exists(const std::filesystem::path& path) { return access(path.c_str(), F_OK) == 0; }

int64_t size_of_file(const std::filesystem::path& path) {
  std::error_code missing;
  const auto size = std::filesystem::file_size(path, missing);
  return missing ? -1 : static_cast<int64_t>(size);
}

std::vector<std::string> names_in(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder, failure);
       !failure && entry != std::filesystem::directory_iterator(); entry.increment(failure)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

void remove_file(const std::filesystem::path& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) throw_file_error("remove", path);
}

std::filesystem::path folder_of(const std::filesystem::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

std::filesystem::path nearest_existing(const std::filesystem::path& folder) {
  std::filesystem::path nearest = std::filesystem::absolute(folder);
  while (!file_exists(nearest)) nearest = nearest.parent_path();
  return nearest;
}

int64_t free_bytes_at(const std::filesystem::path& folder) {
  std::error_code unknown;
  const auto space = std::filesystem::space(nearest_existing(folder), unknown);
  // Some network and FUSE mounts report no size.
  if (unknown || space.capacity == 0) return std::numeric_limits<int64_t>::max();
  return static_cast<int64_t>(space.available);
}

void check_writable(const std::filesystem::path& folder) {
  // Under a file, the "." fails as any other name would.
  if (access((nearest_existing(folder) / ".").c_str(), W_OK | X_OK) == 0) return;
  const int cause = errno;
  const char* action = file_exists(folder) ? "write to" : "make the folder";
  errno = cause;
  throw_file_error(action, folder);
}

void make_folder(const std::filesystem::path& folder) {
  std::error_code failure;
  if (!folder.empty()) std::filesystem::create_directories(folder, failure);
  errno = failure.value();
  if (failure) throw_file_error("make the folder", folder);
}

void check_file_target(const std::filesystem::path& path, std::string_view what, bool overwrite) {
  std::error_code missing;
  if (!path.has_filename() ||
      (file_exists(path) && !std::filesystem::is_regular_file(path, missing))) {
    throw Error(fmt::format("cannot write {} to {}: it is not a file", what, path.string()));
  }
  remove_abandoned_versions(path);
  if (file_exists(path) && !overwrite) return;
  check_writable(folder_of(path));
  make_folder(folder_of(path));
}

void sync_folder(const std::filesystem::path& folder) {
  File(folder.empty() ? "." : folder, O_RDONLY | O_DIRECTORY).sync();
}

void read_pieces(const std::filesystem::path& path, size_t limit,
                 const std::function<void(std::string_view)>& take) {
  const File file(path, O_RDONLY);
  for (std::array<char, 1 << 16> piece; true;) {
    const ssize_t count = read(file.descriptor(), piece.data(), std::min(piece.size(), limit));
    if (count < 0) throw_file_error("read", path);
    if (count == 0) return;
    take({piece.data(), piece.data() + count});
    limit -= count;
  }
}

std::string read_file(const std::filesystem::path& path) {
  std::string bytes;
  read_pieces(path, std::string::npos, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  File file(path, O_WRONLY | O_CREAT | O_TRUNC);
  file.write(bytes);
  file.close();
}

void replace_file(const std::filesystem::path& path, std::string_view bytes, Access access) {
  PendingFile(path, access).commit(bytes);
}

}  // namespace ratesynth::store
