// Files, compressed files and archives as bytes.

#include <archive.h>
#include <archive_entry.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <clocale>
#include <cstring>

#include "input/dialects/record.hpp"
#include "input/sources/text_window.hpp"

namespace ratesynth::input {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_unreadable() { fail("cannot read it: {}", std::strerror(errno)); }

[[noreturn]] void throw_damaged(std::string_view detail) {
  fail("cannot unpack it ({}); is it damaged or cut short?", detail);
}

/// A file as it is, or unpacked if it is gzip. libarchive does not check gzip's checksum, so a
/// flipped bit could pass for data.
class GzipFile final : public ByteSource {
 public:
  explicit GzipFile(const fs::path& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) throw_unreadable();
    gzbuffer(file_.get(), 1 << 15);
  }
  bool can_seek() const override { return gzdirect(file_.get()) != 0; }
  void seek(int64_t offset) override {
    if (gzseek(file_.get(), offset, SEEK_SET) < 0) throw_unreadable();
  }
  size_t read(std::span<char> bytes) override {
    const int count = gzread(file_.get(), bytes.data(), static_cast<unsigned>(bytes.size()));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw_unreadable();
    if (status != Z_OK) throw_damaged(status == Z_BUF_ERROR ? "it ends early" : zError(status));
    return count;
  }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

using Abilities = std::span<int (*const)(archive*)>;
constexpr std::array compressions{archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                                  archive_read_support_filter_zstd};
constexpr std::array containers{archive_read_support_format_zip, archive_read_support_format_tar};

/// One layer of packing: `compressions` or `containers`. What has none is passed on.
class Archive final : public ByteSource {
 public:
  Archive(std::unique_ptr<ByteSource> inner, Abilities abilities) : Archive(abilities) {
    inner_ = std::move(inner);
    check(archive_read_open(archive_.get(), this, nullptr, read_inner, nullptr));
    advance();
  }
  /// A zip file is best read from its directory, at its end.
  explicit Archive(const fs::path& path) : Archive(containers) {
    check(archive_read_open_filename(archive_.get(), path.c_str(), 1 << 16));
    advance();
  }

  /// Whether this is one stream of bytes, with no named files in it.
  bool is_bare() const {
    const int format = archive_format(archive_.get());
    return format == ARCHIVE_FORMAT_RAW || format == ARCHIVE_FORMAT_EMPTY;
  }
  bool is_compressed() const {
    return archive_filter_code(archive_.get(), 0) != ARCHIVE_FILTER_NONE;
  }

  const std::optional<std::string>& current() const { return current_; }

  /// Moves to the next file, passing folders and the hidden files that macOS adds.
  void advance() {
    // libarchive gives names in the thread's locale, and none that the locale cannot spell.
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const std::unique_ptr<std::remove_pointer_t<locale_t>, locale_t (*)(locale_t)> before(
        uselocale(utf8), uselocale);
    current_.reset();
    for (archive_entry* entry = nullptr; !current_;) {
      const int status = archive_read_next_header(archive_.get(), &entry);
      check(status == ARCHIVE_WARN ? ARCHIVE_OK : status);
      if (status == ARCHIVE_EOF) {
        // A tar file ends before its compression's checksum does.
        while (inner_ && inner_->read(block_) > 0) {
        }
        return;
      }
      const char* name = archive_entry_pathname(entry);
      const fs::path path = name != nullptr ? name : "?";
      if (archive_entry_filetype(entry) == AE_IFREG && !path.filename().string().starts_with('.')) {
        current_ = path.string();
      }
    }
  }

  size_t read(std::span<char> bytes) override {
    if (!current_) return 0;
    const auto count = archive_read_data(archive_.get(), bytes.data(), bytes.size());
    check(count);
    return count;
  }
  std::string member() const override { return is_bare() ? "" : current_.value_or(""); }

 private:
  explicit Archive(Abilities abilities) : archive_(archive_read_new(), archive_read_free) {
    for (const auto support : abilities) support(archive_.get());
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
  }

  static la_ssize_t read_inner(archive*, void* owner, const void** bytes) {
    auto& self = *static_cast<Archive*>(owner);
    *bytes = self.block_.data();
    try {
      return static_cast<la_ssize_t>(self.inner_->read(self.block_));
    } catch (...) {
      self.inner_failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  void check(int64_t status) const {
    if (inner_failure_) std::rethrow_exception(inner_failure_);
    if (status >= 0) return;
    const char* said = archive_error_string(archive_.get());
    const std::string detail = said != nullptr ? said : "bad data";
    for (const char* sign : {"nsupported", "not supported", "unable to run", "Passphrase"}) {
      if (!contains(detail, sign)) continue;
      fail("it is packed in a way that this program lacks ({}); unpack it first", detail);
    }
    throw_damaged(detail);
  }

  std::unique_ptr<ByteSource> inner_;
  std::exception_ptr inner_failure_;
  std::array<char, 1 << 16> block_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::optional<std::string> current_;
};

/// The names that MovieLens, HetRec and RecBole give to the ratings in their archives.
bool has_ratings_name(const fs::path& name) {
  return name.stem() == "ratings" || name.extension() == ".inter" || name.filename() == "u.data" ||
         name.filename() == "user_artists.dat";
}

std::string choose_member(Archive& listing, const std::string& wanted) {
  std::vector<std::string> names;
  for (; listing.current(); listing.advance()) names.push_back(listing.member());
  const auto holds = [&](const std::string& name) { return std::ranges::count(names, name) > 0; };
  if (holds("xl/workbook.xml") || holds("content.xml"))
    fail("this is a spreadsheet workbook, not text; save the sheet as CSV");
  if (names.empty()) fail("the archive holds no file");
  if (holds(wanted)) return wanted;
  if (wanted.empty() && names.size() == 1) return names.front();

  std::vector<std::string> matches;
  std::ranges::copy_if(names, std::back_inserter(matches), [&](const std::string& name) {
    return wanted.empty() ? has_ratings_name(name) : ("/" + name).ends_with("/" + wanted);
  });
  if (matches.size() == 1) return matches.front();

  constexpr size_t most_listed = 30;
  const bool is_cut = names.size() > most_listed;
  if (is_cut) names.resize(most_listed);
  std::ranges::transform(names, names.begin(), shown);
  fail("{}; choose with {} among {}{}",
       wanted.empty()
           ? "the archive holds several files"
           : fmt::format("{} files in the archive are called {}", matches.size(), shown(wanted)),
       option("member"), fmt::join(names, ", "), is_cut ? " and more" : "");
}

}  // namespace

std::unique_ptr<ByteSource> open_bytes(const fs::path& path, const std::string& member) {
  auto file = std::make_unique<GzipFile>(path);
  const auto unpacked = [&] {
    return std::make_unique<Archive>(std::make_unique<GzipFile>(path), compressions);
  };
  // An archive is read twice, which a pipe cannot be.
  if (std::error_code ignored; !fs::is_regular_file(path, ignored))
    return std::make_unique<Archive>(std::move(file), compressions);
  const bool is_plain = file->can_seek() && !unpacked()->is_compressed();
  const auto open = [&] {
    return is_plain ? std::make_unique<Archive>(path)
                    : std::make_unique<Archive>(unpacked(), containers);
  };
  auto archive = open();
  if (archive->is_bare() && is_plain) return file;
  if (archive->is_bare()) return archive;

  const std::string chosen = choose_member(*archive, member);
  archive = open();
  while (archive->current() && archive->current() != chosen) archive->advance();
  return archive;
}

}  // namespace ratesynth::input
