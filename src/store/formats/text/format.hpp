#pragma once

#include "store/formats/codec.hpp"

namespace ratesynth::store {

enum class TextLine {
  /// One interaction or event.
  entry,
  /// A user and all their items.
  items,
  /// A user, a quoted list of their items, and one for each column.
  lists
};

struct TextStyle {
  TextLine line;
  char separator;
  /// The header is this and each column's `heading`. Without it there is none.
  std::string_view user_and_item = {};
  std::string (*heading)(const ColumnSpec& column) = nullptr;
  /// Its trainer finds the order only in a column of times.
  bool orders_by_time = false;

  /// The schema's, and any that its trainer needs besides.
  std::vector<ColumnSpec> columns(const DatasetPlan& plan) const;
  /// With its line end.
  std::string header(const DatasetPlan& plan) const;
};

/// Those of `columns` that the schema lacks: 1 for a rating, and the event's place from 0 for a
/// time.
Events fillers_for(const UserBlock& block, const ShardFile& file,
                   std::span<const ColumnSpec> columns);

std::unique_ptr<ShardEncoder> make_text_encoder(const ShardFile& file, const TextStyle& style);
std::unique_ptr<ShardDecoder> make_text_decoder(const ShardFile& file, const TextStyle& style);

extern const Format csv_format, recbole_format, adjacency_format, sequences_format;

}  // namespace ratesynth::store
