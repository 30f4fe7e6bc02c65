#pragma once

#include "ratesynth/input/read_ratings.hpp"

// A kept column's kind follows from all its distinct cells, and so not from who read which.

namespace ratesynth::input {

struct CellContext {
  const ReadOptions& options;
  /// Whether 1.234 is surely not 1234.
  bool trusts_points;
  /// Of the input, for errors.
  const std::string& name;
  std::vector<std::string>& warnings;
};

/// Turns a column of positions among `cells` into numbers, categories or sets.
ColumnSpec interpret_cells(const KeptColumn& column, const Vocabulary& cells,
                           const CellContext& context, Columns& columns);

/// Collective. Makes a column of numbers whole if all of them are, and none is missing.
void make_whole(Collective& ranks, ColumnSpec& spec, Columns& columns);

/// "'type' as categories, 'price' as numbers"
std::string kept_words(std::span<const ColumnSpec> columns);

}  // namespace ratesynth::input
