#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/range.hpp"

namespace ratesynth::store {

/// Throws "cannot ACTION PATH: " and the text of `errno`.
[[noreturn]] void throw_file_error(std::string_view action, const std::filesystem::path& path);

/// Runs `work`, and puts "cannot ACTION PATH: " before the message of an `Error` from it.
template <class Work>
auto naming_failures(std::string_view action, const std::filesystem::path& path, Work work) {
  try {
    return work();
  } catch (const Error& cause) {
    throw Error("cannot " + std::string(action) + " " + path.string() + ": " + cause.what(),
                cause.kind());
  }
}

/// Permissions, before the umask. What can reveal real users is kept to the owner's group.
enum class Access { ordinary = 0666, confidential = 0640 };

/// An open file whose every failure, the close included, is an `Error` that names it.
class File {
 public:
  /// `flags` are those of open(2).
  File(std::filesystem::path path, int flags, Access access = Access::ordinary);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }
  void write(std::string_view bytes);
  /// As fcntl(2). False only if another process holds the bytes, so always true on a file system
  /// without locks.
  bool lock(int command, int type, Range bytes) const;
  void sync();
  void close();

 private:
  std::filesystem::path path_;
  int descriptor_;
};

/// A file under construction. It is written at `path()`, a name that no other process uses, and
/// takes its real name only once it is whole and on disk. Without `commit` it is removed.
class PendingFile {
 public:
  /// In `scratch`, a folder on the target's file system which the caller tidies.
  PendingFile(std::filesystem::path target, const std::filesystem::path& scratch);
  /// Beside the target, where the next writer of that target removes it after a kill.
  PendingFile(const std::filesystem::path& target, Access access);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const std::filesystem::path& path() const { return path_; }
  void commit();
  /// Writes the whole file first.
  void commit(std::string_view bytes);
  /// A power failure may undo this until `sync_folder`, but never leaves a part under the name.
  void rename_into_place();
  /// Commits unless the target exists, and says whether it did.
  bool commit_if_absent();

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;
  /// Beside the target, a lock on it shows that its writer lives.
  std::optional<File> held_;
};

/// For a signal handler that ends the process: removes the latest `PendingFile` beside its target.
void remove_pending_file() noexcept;

/// A part of a file name that no other process, on any node, comes up with.
std::string unique_name();
bool file_exists(const std::filesystem::path& path);
/// -1 if there is no such file.
int64_t size_of_file(const std::filesystem::path& path);
/// Nothing if there is no such folder.
std::vector<std::string> names_in(const std::filesystem::path& folder);
/// A missing file is no error.
void remove_file(const std::filesystem::path& path);
/// "." for a bare name.
std::filesystem::path folder_of(const std::filesystem::path& file);
/// The folder itself, or what `make_folder` would start from.
std::filesystem::path nearest_existing(const std::filesystem::path& folder);
/// Where the folder is or will be.
int64_t free_bytes_at(const std::filesystem::path& folder);
/// Throws what making the folder and writing in it would, and does neither.
void check_writable(const std::filesystem::path& folder);
void make_folder(const std::filesystem::path& folder);
/// Throws unless `what`, such as "the model", can be written to `path`. Makes its folder.
void check_file_target(const std::filesystem::path& path, std::string_view what, bool overwrite);
/// Makes the renames in `folder` durable.
void sync_folder(const std::filesystem::path& folder);
std::string read_file(const std::filesystem::path& path);
/// At most the first `limit` bytes, in flat memory.
void read_pieces(const std::filesystem::path& path, size_t limit,
                 const std::function<void(std::string_view)>& take);
void write_file(const std::filesystem::path& path, std::string_view bytes);
/// Readers see the old contents or the new, never a part.
void replace_file(const std::filesystem::path& path, std::string_view bytes,
                  Access access = Access::ordinary);

/// Call before MPI starts. Otherwise a file whose close failed, as on a full disk, makes HDF5 crash
/// when it tidies up in MPI_Finalize or at exit.
void start_hdf5();

}  // namespace ratesynth::store
