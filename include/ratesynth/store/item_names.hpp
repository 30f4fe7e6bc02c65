#pragma once

#include <mutex>

#include "ratesynth/core/node_tables.hpp"
#include "ratesynth/store/manifest.hpp"

namespace ratesynth::store {

/// The text that stands for each item in the shards of a plan with `item_ids`: the reference's id,
/// with "#" and the variant if it has any, or for a new item "new-" and its number among them. In a
/// text format it is a whole cell, quoted and kept from being a formula where needed. No two items
/// share a name.
class ItemNames {
 public:
  ItemNames() = default;
  /// Holds nothing if the plan has no `item_ids`.
  ItemNames(const DatasetPlan& plan, const Vocabulary& ids, const NodeTables& node = {});

  /// `put` touches no more bytes.
  int64_t longest() const { return longest_; }
  /// Returns the end of what it wrote.
  char* put(int32_t item, char* out) const;
  /// Throws an `Error` if there is none.
  int32_t item_named(std::string_view name) const;

 private:
  bool is_quoted(std::string_view name) const { return is_text_ && name.starts_with('"'); }
  /// The one that has this stem's item, or else the free one that would.
  int32_t& slot_of(std::string_view stem) const;

  bool is_text_ = false;
  int32_t variants_ = 1;
  int32_t new_items_ = 0;
  /// No real id starts with it.
  std::string new_stem_ = "new-";
  /// By real item: its names, short of the variant and the closing quote.
  Vocabulary stems_;
  int64_t longest_ = 0;
  // A hash table of the real items, by their stems, with -1 in free slots. Only readers build it.
  mutable std::once_flag is_indexed_;
  mutable std::vector<int32_t> slots_;
};

/// `id` as a cell of a CSV file, as `ItemNames` writes it.
std::string id_cell(std::string_view id);
/// How many of the ids the plan's shards change, to keep them from being formulas.
int64_t count_guarded(const DatasetPlan& plan, const Vocabulary& ids);
/// Likewise of the labels.
int64_t count_guarded(const Format& format, const Schema& schema);

}  // namespace ratesynth::store
