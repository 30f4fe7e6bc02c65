#include "input/input_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <string>

#include "input/column_names.hpp"
#include "input/line_error.hpp"
#include "ratesynth/core/errors.hpp"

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

}  // namespace

std::vector<InputFile> list_files(Collective& ranks, const std::vector<fs::path>& paths) {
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
