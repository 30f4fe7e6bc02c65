#pragma once

#include <optional>

#include "ratesynth/core/user_block.hpp"
#include "ratesynth/model/guarantee.hpp"
#include "ratesynth/store/format.hpp"
#include "ratesynth/store/version.hpp"

namespace ratesynth::store {

constexpr int64_t max_shards = 1'000'000;

/// What a dataset can reveal of the real data. docs/privacy.md explains it.
struct Disclosure {
  bool real_item_ids = true;
  int64_t min_users = 1;
  int64_t min_item_users = 1;
  /// 0 for a method without links.
  int64_t min_support = 0;
  int64_t single_user_clusters = 0;
  /// The same and more, in words.
  std::vector<std::string> statements = {};
};

/// Everything that decides a dataset's contents. Jobs with equal plans may share a folder.
struct DatasetPlan {
  int64_t format_version = written_format_version;
  /// See `generate::revision`. 0 in formats 1 and 2.
  int64_t generator_revision = 0;
  uint64_t model_hash = 0;
  std::string method = {};
  uint64_t seed = 0;
  int64_t users = 0;
  int64_t first_user = 0;
  int64_t shard_users = 1;
  const Format* format = formats().front();
  bool compress = false;
  /// A shard's events are then those of `times_of`, in time order. All else is of `users_of`.
  bool by_time = false;
  /// The first second of each shard after the first. They follow from the rest.
  std::vector<int64_t> time_cuts = {};
  /// The shards have `ItemNames` for item numbers.
  bool item_ids = false;
  /// A row group holds whole users, so one with more rows than this has a group alone.
  int64_t row_group_rows = 1'000'000;
  double test_fraction = 0;
  bool leave_one_out = false;
  /// In Unix seconds.
  std::optional<int64_t> test_after = {};
  /// In place of the model's span.
  std::optional<Range> period = {};
  int32_t catalog_scale = 1;
  /// `items` if new ones follow the real ones, and otherwise 0.
  int32_t grown_items = 0;
  /// With variants or new ones.
  int32_t items = 0;
  /// What the shards hold of the model's.
  Schema schema = {};
  uint64_t items_checksum = 0;
  /// It follows from the rest. Release 1.0 stored none.
  std::optional<Disclosure> reveals = {};
  /// The model's.
  model::Guarantee guarantee = {};

  bool splits() const { return test_fraction > 0 || leave_one_out || test_after; }
  bool has(BlockPart part) const {
    return (part.is_events ? schema.order : !by_time) && (!part.is_held_out || splits());
  }
  /// Rows have at most ratings.
  std::vector<ColumnSpec> columns_of(BlockPart part) const;
  int64_t shards() const { return divide_up(users, shard_users); }
  Range all_users() const { return {first_user, first_user + users}; }
  Range users_of(int64_t shard) const;
  Range times_of(int64_t shard) const;
  /// The shard's file, and perhaps those of its held-out rows and its users' attributes.
  std::vector<std::string> files_of(int64_t shard) const;
  /// What each of those holds.
  std::vector<Table> tables() const;
  /// Empty unless the items have attributes.
  std::string item_table_file() const;
  bool has_file(const std::string& name) const;
};

/// The first setting in which the plans differ, as "seed 1, not 2"; empty if they are equal.
std::string first_difference(const DatasetPlan& found, const DatasetPlan& wanted);

/// The options that make this dataset, as far as they are not the defaults.
std::string options_text(const DatasetPlan& plan);

/// As the manifest has it under "privacy".
std::string to_json(const model::Guarantee& guarantee);

/// The keys "columns", "user_columns" and "item_columns", as a manifest of this format has them.
std::string to_json(const Schema& schema, const Format* format = nullptr);

/// 16 hexadecimal digits.
std::string hash_text(uint64_t hash);

}  // namespace ratesynth::store
