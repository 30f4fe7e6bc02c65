#pragma once

#include "ratesynth/core/vocabulary.hpp"
#include "ratesynth/store/dataset_plan.hpp"

namespace ratesynth::store {

constexpr const char* manifest_name = "manifest.json";
constexpr const char* items_name = "items.h5";
constexpr const char* card_name = "README.md";

/// An HDF5 shard has its heaps of text within this many bytes of its start.
int64_t head_bytes(const Schema& schema);

/// What was written for one shard.
struct ShardRecord {
  int64_t shard = 0;
  /// Training and held-out together.
  int64_t interactions = 0;
  int64_t test_interactions = 0;
  /// Of all its files.
  int64_t bytes = 0;
  /// Of its rows and attributes, and so the same in every format.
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
  /// Of the plan's `item_table_file`, from the moment that it is written.
  int64_t item_table_bytes = 0;
  uint64_t item_table_checksum = 0;

  bool is_whole() const { return std::ssize(shards) == plan.shards(); }
  /// The counts of all shards, added up.
  ShardRecord totals() const;
};

std::string to_json(const Manifest& manifest);
/// Throws an `Error` that says what is wrong with it.
Manifest manifest_from_json(std::string_view text);

uint64_t items_checksum(const Vocabulary& ids);

}  // namespace ratesynth::store
