#include "input/input_files.hpp"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <fstream>
#include <string>

#include "input/column_names.hpp"
#include "input/line_error.hpp"
#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/input/read_ratings.hpp"

namespace ratesynth::input {
namespace {

namespace fs = std::filesystem;

/// A file's name without what tells parts apart: their numbers and hexadecimal ids.
std::string family_of(const fs::path& file) {
  std::string name = file.filename().string();
  std::erase_if(name, [](unsigned char letter) { return std::isxdigit(letter) != 0; });
  return name;
}

/// A partition's column is in its folder's name and not in its files, where another would stand in.
void check_partition(const fs::path& partition) {
  const std::string name = partition.filename().string();
  const size_t equals = name.find('=');
  if (equals == std::string::npos) return;
  const Role role = meaning_of(name.substr(0, equals)).role;
  require(
      role != Role::user && role != Role::item,
      fmt::format("{}: the files of this partition lack its column {}; export the table without "
                  "partitioning by it, or name the files if that column is not needed",
                  partition.string(), shown(name.substr(0, equals))));
}

std::vector<InputFile> parts_in(const fs::path& folder) {
  std::vector<InputFile> parts;
  fs::recursive_directory_iterator entry(folder);
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    const std::string name = entry->path().filename().string();
    // Such a table's files include rows that its log has deleted.
    if (name == "_delta_log" || name == ".hoodie") {
      throw Error(fmt::format("{}: this is a Delta or Hudi table; export it as plain files",
                              folder.string()));
    }
    if (name.starts_with('.') || name.starts_with('_')) {
      entry.disable_recursion_pending();
    } else if (entry->is_directory()) {
      check_partition(entry->path());
    } else if (entry->file_size() > 0) {
      parts.push_back({entry->path(), static_cast<int64_t>(entry->file_size()), true});
    }
  }
  if (parts.empty()) throw Error(fmt::format("{}: the folder holds no ratings", folder.string()));
  std::ranges::sort(parts, [](const InputFile& a, const InputFile& b) {
    return strverscmp(a.path.c_str(), b.path.c_str()) < 0;
  });
  for (const InputFile& part : parts) {
    if (family_of(part.path) == family_of(parts[0].path)) continue;
    throw Error(
        fmt::format("{}: {} and {} do not look like parts of one table; name the ratings "
                    "files in this folder",
                    folder.string(), shown(parts[0].path.filename().string()),
                    shown(part.path.filename().string())));
  }
  return parts;
}

std::vector<InputFile> files_at(const fs::path& path) try {
  if (fs::is_directory(path)) return parts_in(path);
  if (fs::is_other(path)) return {{path, pipe_bytes}};
  const auto bytes = static_cast<int64_t>(fs::file_size(path));
  if (bytes == 0) throw Error(fmt::format("{}: the file is empty", path.string()));
  return {{path, bytes}};
} catch (const fs::filesystem_error& error) {
  throw Error(fmt::format("{}: cannot read it: {}",
                          (error.path1().empty() ? path : error.path1()).string(),
                          error.code().message()));
}

/// Of evenly spaced blocks, with the first and the last, where packed files keep their checksums.
uint64_t sampled_hash(const InputFile& file, int64_t blocks) {
  std::string block(std::min<int64_t>(file.bytes, 1 << 16), 0);
  blocks = std::min(blocks, divide_up(file.bytes, 1 << 16));
  std::ifstream stream(file.path, std::ios::binary);
  uint64_t hash = 0;
  for (int64_t index = 0; index <= blocks; ++index) {
    stream.seekg(even_share(file.bytes - std::ssize(block), blocks, index).begin);
    stream.read(block.data(), std::ssize(block));
    hash = XXH3_64bits_withSeed(block.data(), block.size(), hash);
  }
  return hash;
}

/// The number of files, then each one's name, size and perhaps hash: a line each.
std::string fingerprint_of(const std::vector<InputFile>& files) {
  // Up to 16 MB in 256 files are hashed whole.
  constexpr int64_t most_blocks = 256;
  int64_t all_bytes = 0;
  for (const InputFile& file : files) all_bytes += file.bytes;
  std::string lines = counted(std::ssize(files), "file") + '\n';
  for (int64_t index = 0; const InputFile& file : files) {
    lines +=
        fmt::format("{} of {}", shown(file.path.filename().string()), counted(file.bytes, "byte"));
    if (file.bytes > 0 && index++ % divide_up(std::ssize(files), most_blocks) == 0) {
      const int64_t blocks = divide_up(file.bytes, divide_up(all_bytes, most_blocks));
      lines += fmt::format(" and hash {:016x}", sampled_hash(file, blocks));
    }
    lines += '\n';
  }
  return lines;
}

}  // namespace

void check_same_files(Collective& ranks, const std::vector<fs::path>& paths) {
  // A node's first rank looks for all that have its working folder.
  std::error_code ignored;
  const std::string view = fs::absolute(paths[0], ignored).string();
  std::string first_view = view;
  share_from(ranks.node(), first_view);
  const bool looks = ranks.node().rank() == 0 || view != first_view;
  if (reduce(ranks, looks ? 1 : 0) == 1) return;

  // Only rank 0 has the pipes.
  std::vector<int64_t> is_pipe(paths.size());
  for (size_t at = 0; at < paths.size() && ranks.rank() == 0; ++at)
    is_pipe[at] = fs::is_other(paths[at], ignored);
  share_from(ranks, is_pipe);
  std::string mine;
  agree(ranks, [&] {
    std::vector<InputFile> files;
    for (size_t at = 0; at < paths.size() && looks; ++at) {
      if (is_pipe[at] == 0) std::ranges::copy(files_at(paths[at]), std::back_inserter(files));
    }
    mine = fingerprint_of(files);
  });
  std::string first = mine;
  share_from(ranks, first);
  agree(ranks, [&] {
    if (!looks || mine == first) return;
    const size_t same = std::ranges::mismatch(mine, first).in1 - mine.begin();
    const size_t start = mine.substr(0, same).rfind('\n') + 1;
    throw Error(fmt::format(
        "{}: rank {} sees {}, where rank 0 sees {}; give every node the same input, or a shared "
        "one",
        paths[0].string(), ranks.rank(), mine.substr(start, mine.find('\n', start) - start),
        first.substr(start, first.find('\n', start) - start)));
  });
}

std::vector<InputFile> list_files(Collective& ranks, const std::vector<fs::path>& paths) {
  check_same_files(ranks, paths);
  // Each name is followed by a zero byte, and has two numbers.
  std::string names;
  std::vector<int64_t> numbers;
  on_root(ranks, [&] {
    for (const fs::path& path : paths) {
      for (const InputFile& file : files_at(path)) {
        names += file.path.string() + '\0';
        numbers.insert(numbers.end(), {file.bytes, file.is_part ? 1 : 0});
      }
    }
  });
  share_from(ranks, names);
  share_from(ranks, numbers);
  std::vector<InputFile> files;
  const char* name = names.c_str();
  for (size_t at = 0; at < numbers.size(); at += 2, name += std::strlen(name) + 1) {
    files.push_back({name, numbers[at], numbers[at + 1] != 0});
  }
  return files;
}

}  // namespace ratesynth::input
