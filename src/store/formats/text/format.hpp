#pragma once

#include <unordered_map>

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
  /// The header is these and each column's `heading`. Without them there is none.
  std::string_view user = {};
  std::string_view item = {};
  std::string (*heading)(const ColumnSpec& column) = nullptr;
  /// Its trainer finds the order only in a column of times.
  bool orders_by_time = false;
  /// Spaces part the members of a set.
  bool has_token_lists = false;

  /// The schema's, and any that its trainer needs besides.
  std::vector<ColumnSpec> columns(const ShardFile& file) const;
  /// With its line end.
  std::string header(const ShardFile& file) const;
};

/// A cell for each of a column's labels, and an empty one for `missing_category`. No two are equal.
class LabelCells {
 public:
  LabelCells(const ColumnSpec& column, const TextStyle& style);

  int64_t longest() const { return longest_; }
  const std::string& operator[](int32_t code) const { return cells_[code + 1]; }
  /// Throws an `Error` if there is none.
  int32_t code_of(const std::string& cell) const;

 private:
  std::vector<std::string> cells_{""};
  std::unordered_map<std::string, int32_t> codes_{{"", missing_category}};
  int64_t longest_ = 0;
};

/// The columns of a file, as its style spells them.
struct TextColumns {
  static constexpr int64_t longest_number = 80;

  TextColumns(const ShardFile& file, const TextStyle& style);

  std::vector<ColumnSpec> specs;
  std::vector<LabelCells> labels;
  /// With room to spare.
  int64_t longest_line;
};

/// Those of `columns` that the schema lacks: 1 for a rating, and the event's place from 0 for a
/// time.
Events fillers_for(const UserBlock& block, const ShardFile& file,
                   std::span<const ColumnSpec> columns);

std::unique_ptr<ShardEncoder> make_text_encoder(const ShardFile& file, const TextStyle& style);
std::unique_ptr<ShardDecoder> make_text_decoder(const ShardFile& file, const TextStyle& style);

extern const Format csv_format, recbole_format, adjacency_format, sequences_format;

}  // namespace ratesynth::store
