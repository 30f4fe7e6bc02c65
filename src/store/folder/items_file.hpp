#pragma once

#include "ratesynth/core/vocabulary.hpp"
#include "ratesynth/store/manifest.hpp"

// items.h5, and the table of the items' attributes. Errors of writing do not name the file.
namespace ratesynth::store {

/// With the labels of `columns`, so that the table reads back as the same codes.
void write_items(const Path& path, const DatasetPlan& plan, const Vocabulary& ids,
                 std::span<const ColumnSpec> columns);
/// The ids are checked against the plan's checksum. Errors do not name the file.
Vocabulary read_items(const Path& path, const DatasetPlan& plan);

/// In flat memory.
void write_item_table(const Path& path, const DatasetPlan& plan, const Vocabulary& ids,
                      const ItemTable& table);
/// Of a folder whose two files have been checked.
ItemTable open_item_table(const Path& folder, const DatasetPlan& plan, const Vocabulary& ids);

uint64_t checksum_of_file(const Path& path);

}  // namespace ratesynth::store
