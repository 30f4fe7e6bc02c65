// Finds the files that the input names, and checks that all ranks see the same.

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <charconv>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "input/sources/sources.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::input {
namespace {

namespace fs = std::filesystem;

std::string shown_name(const InputFile& file) {
  return shown(fs::path(file.path).filename().string());
}

/// A file's name without what tells parts apart: numbers, hexadecimal ids and Hive's `_copy_1`.
std::string family_of(const fs::path& file) {
  std::string name = file.filename().string();
  if (const size_t copy = name.find("_copy_"); copy != name.npos) name.erase(copy, 6);
  std::erase_if(name, [](unsigned char letter) { return std::isxdigit(letter) != 0; });
  return name;
}

std::vector<InputFile> parts_in(const fs::path& folder) {
  std::vector<InputFile> parts;
  std::set<fs::path> entered{fs::canonical(folder)};
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    const fs::path& path = entry->path();
    const std::string name = path.filename().string();
    // Such a table's files include rows that its log has deleted.
    if (name == "_delta_log" || name == ".hoodie")
      fail("{}: this is a Delta or Hudi table; export it as plain files", folder.string());
    if (name.starts_with('.') || (name.starts_with('_') && !contains(name, "=")) ||
        name == "schema.pbtxt") {
      entry.disable_recursion_pending();
    } else if (entry->is_directory()) {
      if (!entered.insert(fs::canonical(path)).second)
        fail("{}: a link leads to this folder a second time, so its rows would count twice",
             path.string());
    } else if (const auto bytes = static_cast<int64_t>(entry->file_size()); bytes > 0) {
      parts.push_back({path, bytes, std::ssize(folder.string())});
    }
  }
  if (parts.empty()) fail("{}: the folder holds no ratings", folder.string());
  std::ranges::sort(parts, [](const InputFile& a, const InputFile& b) {
    return strverscmp(a.path.c_str(), b.path.c_str()) < 0;
  });
  for (const InputFile& part : parts) {
    if (family_of(part.path) == family_of(parts[0].path)) continue;
    fail("{}: {} and {} do not look like parts of one table; name the ratings files in this folder",
         folder.string(), shown_name(parts[0]), shown_name(part));
  }
  return parts;
}

/// Hive and Spark write `%3A` for a colon in a folder's name.
std::string unescaped_folder(std::string name) {
  for (size_t at = 0; at + 3 <= name.size(); ++at) {
    uint8_t byte = 0;
    if (name[at] == '%' &&
        std::from_chars(&name[at + 1], &name[at + 3], byte, 16).ptr == &name[at + 3])
      name.replace(at, 3, 1, byte);
  }
  return name;
}

std::vector<InputFile> files_at(const fs::path& path, bool is_pipe) try {
  if (is_pipe) return {{path, pipe_bytes}};
  if (fs::is_directory(path)) return parts_in(path);
  const auto bytes = static_cast<int64_t>(fs::file_size(path));
  if (bytes == 0) fail("{}: the file is empty", path.string());
  return {{path, bytes}};
} catch (const fs::filesystem_error& error) {
  fail("{}: cannot read it: {}", (error.path1().empty() ? path : error.path1()).string(),
       error.code().message());
}

/// Hashes up to 256 files, and all their bytes up to 16 MB. The blocks of larger ones are evenly
/// spaced, and include the first and the last, where packed files keep their checksums.
void hash_samples(std::vector<InputFile>& files) {
  constexpr int64_t most_blocks = 256;
  constexpr int64_t block_bytes = 1 << 16;
  const int64_t spacing = std::max(block_bytes, bytes_of(files) / most_blocks);
  for (size_t at = 0; at < files.size(); at += divide_up(std::ssize(files), most_blocks)) {
    InputFile& file = files[at];
    if (file.bytes == pipe_bytes) continue;
    std::string block(std::min(file.bytes, block_bytes), 0);
    std::ifstream stream(file.path, std::ios::binary);
    for (int64_t offset = 0; offset < file.bytes + spacing; offset += spacing) {
      stream.seekg(std::min(offset, file.bytes - std::ssize(block)))
          .read(block.data(), std::ssize(block));
      file.hash = XXH3_64bits_withSeed(block.data(), block.size(), file.hash);
    }
  }
}

std::string evidence_of(const InputFile& file) {
  return fmt::format("{} of {} with hash {:x}", shown_name(file), counted(file.bytes, "byte"),
                     file.hash);
}

/// Throws unless `mine` are the files that rank 0 found.
void compare_files(const std::vector<InputFile>& mine, const std::vector<InputFile>& first) {
  const auto [here, there] = std::ranges::mismatch(mine, first, {}, evidence_of, evidence_of);
  if (here == mine.end() && there == first.end()) return;
  fail("{}: this rank sees {}, where rank 0 sees {}; give every node the same input",
       (here == mine.end() ? there : here)->path,
       here == mine.end() ? "no such file" : evidence_of(*here),
       there == first.end() ? "no such file" : evidence_of(*there));
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputFile, path, bytes, folder_length, hash)

std::vector<InputFile> list_files(Collective& ranks, const std::vector<fs::path>& paths) {
  // A node's first rank looks for all that have its working folder.
  std::error_code ignored;
  const std::string view = fs::current_path(ignored).string() + paths[0].string();
  std::string first_view = view;
  share_from(ranks.node(), first_view);
  const bool looks = ranks.node().rank() == 0 || view != first_view;
  const bool several_look = reduce(ranks, looks ? 1 : 0) > 1;

  std::vector<char> is_pipe;
  for (size_t at = 0; at < paths.size() && ranks.rank() == 0; ++at)
    is_pipe.push_back(fs::is_other(paths[at], ignored));
  share_from(ranks, is_pipe);
  std::vector<InputFile> mine;
  agree(ranks, [&] {
    for (size_t at = 0; at < paths.size() && looks; ++at)
      std::ranges::copy(files_at(paths[at], is_pipe[at]), std::back_inserter(mine));
    if (several_look) hash_samples(mine);
  });
  std::vector<uint8_t> listing = nlohmann::json::to_cbor(mine);
  share_from(ranks, listing);
  auto first = nlohmann::json::from_cbor(listing).get<std::vector<InputFile>>();
  agree(ranks, [&] { compare_files(looks ? mine : first, first); });
  return first;
}

int64_t bytes_of(const std::vector<InputFile>& files) {
  int64_t bytes = 0;
  for (const InputFile& file : files) bytes += file.bytes;
  return bytes;
}

std::vector<Constant> partitions_of(const InputFile& file) {
  std::vector<Constant> partitions;
  const fs::path below = file.folder_length == 0 ? "" : file.path.substr(file.folder_length);
  for (const std::string folder : below.parent_path()) {
    const std::string text = unescaped_folder(folder);
    const size_t equals = text.find('=');
    if (equals == text.npos) continue;
    require(is_utf8(text), "the name of its partition is not UTF-8");
    const bool is_null = text.ends_with("=__HIVE_DEFAULT_PARTITION__");
    partitions.push_back({text.substr(0, equals), is_null ? "" : text.substr(equals + 1)});
  }
  return partitions;
}

}  // namespace ratesynth::input
