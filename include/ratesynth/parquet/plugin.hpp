#pragma once

#include <filesystem>
#include <memory>

// Arrow brings a hundred libraries with it, which thousands of ranks should not open for nothing.
// So all code that calls it is in src/parquet/arrow/, a shared module that is opened on first use.
// That module links nothing else of ratesynth's: it may use only what headers define.

namespace ratesynth {
class ColumnTable;
}

namespace ratesynth::parquet {

struct ShardRows;
class ShardFileWriter;
class ShardFileReader;

/// What the module offers. Its calls throw `Error`s that do not name the file.
struct Plugin {
  /// An empty path only counts the bytes.
  std::unique_ptr<ShardFileWriter> (*create_shard_file)(const std::filesystem::path& path,
                                                        const ShardRows& layout, bool compress);
  /// Refuses a file whose columns are not those of `layout`.
  std::unique_ptr<ShardFileReader> (*open_shard_file)(const std::filesystem::path& path,
                                                      const ShardRows& layout);
  /// Any Parquet file, as input.
  std::unique_ptr<ColumnTable> (*open_column_table)(const std::filesystem::path& path);
};

/// Whether CMake found Arrow. This opens nothing.
bool is_built();

/// Throws an `Error` that says how to get Parquet if this build lacks it.
const Plugin& plugin();

}  // namespace ratesynth::parquet
