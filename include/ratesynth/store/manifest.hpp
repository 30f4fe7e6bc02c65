#pragma once

#include <optional>

#include "ratesynth/core/events.hpp"
#include "ratesynth/core/range.hpp"
#include "ratesynth/core/vocabulary.hpp"
#include "ratesynth/store/format.hpp"

namespace ratesynth::store {

constexpr int64_t max_shards = 1'000'000;
/// An HDF5 shard has its heap of text within this many bytes of its start.
constexpr int64_t head_bytes = 1 << 14;
constexpr const char* manifest_name = "manifest.json";
constexpr const char* items_name = "items.h5";
constexpr const char* card_name = "README.md";

/// What a dataset can reveal of the real data. docs/privacy.md explains it.
struct Disclosure {
  bool real_item_ids = true;
  int64_t min_item_users = 1;
  /// 0 for a method without links.
  int64_t min_support = 0;
  int64_t single_user_clusters = 0;
  /// The same and more, in words.
  std::vector<std::string> statements = {};
};

/// Everything that decides a dataset's contents. Jobs with equal plans may share a folder.
struct DatasetPlan {
  uint64_t model_hash = 0;
  std::string method;
  uint64_t seed = 0;
  int64_t users = 0;
  int64_t first_user = 0;
  int64_t shard_users = 1;
  const Format* format = formats().front();
  bool compress = false;
  /// The shards have `ItemNames` for item numbers.
  bool item_ids = false;
  /// A row group holds whole users, so one with more rows than this has a group alone.
  int64_t row_group_rows = 1'000'000;
  double test_fraction = 0;
  bool leave_one_out = false;
  /// In Unix seconds.
  std::optional<int64_t> test_after = {};
  int32_t catalog_scale = 1;
  /// `items` if new ones follow the real ones, and otherwise 0.
  int32_t grown_items = 0;
  /// With variants or new ones.
  int32_t items = 0;
  bool has_ratings = false;
  /// What the shards hold of the model's.
  Timeline timeline = {};
  uint64_t items_checksum = 0;
  /// It follows from the rest. A dataset that the first release began has none, and no card.
  std::optional<Disclosure> reveals = {};

  bool splits() const { return test_fraction > 0 || leave_one_out || test_after; }
  int64_t shards() const { return divide_up(users, shard_users); }
  Range all_users() const { return {first_user, first_user + users}; }
  Range users_of(int64_t shard) const;
  /// The shard's file, and perhaps the file of its held-out rows.
  std::vector<std::string> files_of(int64_t shard) const;
  /// The lowest that can hold it.
  int64_t format_version() const;
};

/// What was written for one shard.
struct ShardRecord {
  int64_t shard = 0;
  /// Training and held-out together.
  int64_t interactions = 0;
  int64_t test_interactions = 0;
  /// Of all its files.
  int64_t bytes = 0;
  /// Of its rows, and so the same in every format.
  uint64_t checksum = 0;
  /// 0 unless the format is a container.
  uint64_t cluster_checksum = 0;
  /// Of the bytes that could mislead or crash a reader while the rows are sound: the first
  /// `head_bytes` of an HDF5 file (see `Manifest::items_file_checksum`), or all of the Parquet
  /// files, whose statistics decide what a query reads. 0 for text.
  uint64_t file_checksum = 0;
  // With order, like the interactions.
  int64_t events = 0;
  int64_t test_events = 0;

  bool operator==(const ShardRecord&) const = default;
  /// Another build of zlib, HDF5 or Arrow may store the same users in other bytes.
  bool has_users_of(ShardRecord other) const {
    other.bytes = bytes;
    other.file_checksum = file_checksum;
    return other == *this;
  }
};

/// `shards` is in order; an unfinished dataset lacks some.
struct Manifest {
  DatasetPlan plan;
  std::vector<ShardRecord> shards;
  /// Of the bytes of items.h5; 0 until the dataset is finished. HDF5 keeps text in heaps that have
  /// no checksum, and can crash on a damaged one, so those bytes are checked before it sees them.
  uint64_t items_file_checksum = 0;
  /// Whether its text carries a checksum of itself. The first release wrote none.
  bool has_checksum = true;

  bool is_whole() const { return std::ssize(shards) == plan.shards(); }
  /// The counts of all shards, added up.
  ShardRecord totals() const;
};

std::string to_json(const Manifest& manifest);
/// Throws an `Error` that says what is wrong with it.
Manifest manifest_from_json(std::string_view text);

/// The first setting in which the plans differ, as "seed 1, not 2"; empty if they are equal.
std::string first_difference(const DatasetPlan& found, const DatasetPlan& wanted);

/// The options that make this dataset, as far as they are not the defaults.
std::string options_text(const DatasetPlan& plan);

uint64_t items_checksum(const Vocabulary& ids);

/// 16 hexadecimal digits.
std::string hash_text(uint64_t hash);

}  // namespace ratesynth::store
