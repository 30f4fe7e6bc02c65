#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

namespace ratesynth::store {

struct ShardFiles;
class ShardEncoder;
class ShardDecoder;

/// A way to store shards. docs/architecture.md has the steps to add one.
struct Format {
  std::string_view name;
  std::string_view ending;
  bool holds_ratings = true;
  bool holds_times = true;
  /// In place of item numbers.
  bool holds_item_ids = false;
  /// A model without order would give it an accidental one.
  bool needs_order = false;
  /// One HDF5 file holds the training rows, the held-out rows and the users' clusters. Otherwise
  /// held-out rows have a file of their own, and clusters are left out.
  bool is_container = false;
  /// Compression adds ".gz" to a file's name.
  bool is_text = false;
  /// It has row groups, and needs the Parquet module.
  bool is_parquet = false;
  /// Otherwise a manifest lists it as a feature.
  bool is_in_version_1 = false;
  /// For the dataset card: a line of Python that makes `rows` of the shards in `files`, with only
  /// stock libraries. "{}" stands for more arguments of `read_csv`.
  std::string_view reader;
  std::unique_ptr<ShardEncoder> (*make_encoder)(const ShardFiles& shard);
  std::unique_ptr<ShardDecoder> (*make_decoder)(const ShardFiles& shard);

  /// Whether this build can write and read it.
  bool is_built() const;
  /// Opens the libraries that it needs, or throws an `Error` that says how to get them.
  void load() const;
};

/// Every format. The first is the default.
std::span<const Format* const> formats();

}  // namespace ratesynth::store
