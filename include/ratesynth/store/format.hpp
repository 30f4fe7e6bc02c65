#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "ratesynth/core/schema.hpp"

namespace ratesynth::store {

using Path = std::filesystem::path;

struct ShardFile;
class ShardEncoder;
class ShardDecoder;

/// A `container` is one HDF5 file of the training rows, the held-out rows and the users' clusters.
/// The others are tables: held-out rows have a file of their own, and clusters are left out.
enum class Storage { container, text, parquet };
/// When the items' ids stand in place of their numbers.
enum class ItemIds { never, on_request, always };

/// What a file holds, unless it is a container. The last two have a row of attributes for each.
enum class Table { training, held_out, users, items };

inline constexpr std::array every_kind{Kind::real,   Kind::whole,    Kind::time,
                                       Kind::number, Kind::category, Kind::set};

const std::vector<ColumnSpec>& columns_in(const Schema& schema, Table table);
/// The columns' own names, but with '_' for the `banned` letter and after those that are `taken`.
std::vector<std::string> names_beside(std::vector<std::string> taken,
                                      std::span<const ColumnSpec> columns, char banned = 0);
std::vector<std::string> names_beside_keys(const Schema& schema, Table table);

/// A way to store shards. docs/architecture.md has the steps to add one.
struct Format {
  std::string_view name;
  std::string_view ending;
  /// Of its tables of attributes.
  std::string_view users_ending = ending;
  std::string_view items_ending = ending;
  Storage storage;
  /// Of the columns that it carries.
  std::span<const Kind> kinds = every_kind;
  /// What it calls `columns_in` the table.
  std::vector<std::string> (*stored_names)(const Schema& schema, Table table) = names_beside_keys;
  ItemIds item_ids = ItemIds::never;
  /// Its trainer takes each user's whole history and holds out the last event itself. So it needs
  /// order, two events of each user, and no split.
  bool has_histories = false;
  /// For the dataset card: a line of Python that makes `rows` of the shards in `files`, with only
  /// stock libraries. "{}" stands for more arguments of `read_csv`.
  std::string_view reader;
  std::string_view reader_by_time = reader;
  std::unique_ptr<ShardEncoder> (*make_encoder)(const ShardFile& file);
  std::unique_ptr<ShardDecoder> (*make_decoder)(const ShardFile& file);

  bool is_container() const { return storage == Storage::container; }
  bool is_text() const { return storage == Storage::text; }
  bool is_parquet() const { return storage == Storage::parquet; }
  bool holds_item_ids() const { return item_ids != ItemIds::never; }
  bool has_timed_rows() const {
    return !has_histories && std::ranges::count(kinds, Kind::time) > 0;
  }
  /// What it stores of `schema`. Only ratings and times may be left out, as its trainer has no use
  /// for them. Throws an `Error` that names any other column or attribute that it cannot carry.
  Schema carried(Schema schema) const;
  /// A container leaves the items' attributes to CSV.
  const Format& of(Table table) const;
  /// Whether this build can write and read it.
  bool is_built() const;
  /// Opens the libraries that it needs, or throws an `Error` that says how to get them.
  void load() const;
};

/// Every format. The first is the default.
std::span<const Format* const> formats();

}  // namespace ratesynth::store
