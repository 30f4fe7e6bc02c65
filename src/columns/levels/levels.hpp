#pragma once

#include <limits>

#include "ratesynth/core/random.hpp"
#include "ratesynth/model/column_model.hpp"

// Kept columns and attributes are learnt as levels that enough users share, so nothing that is
// learnt of them can hold a rare value.
namespace ratesynth::columns {

/// A column of any kind: numbers, or positions among labels.
using Cells = std::vector<double>;
/// Unlike NaN it sorts, and equals itself.
constexpr double missing_cell = -std::numeric_limits<double>::infinity();

Cells cells_of(const Columns& columns, const ColumnSpec& spec);

/// What can be drawn for a column. Level 0 is a missing cell, and the others are ranges of cells.
struct Levels {
  std::string name;
  int64_t kind = 0;
  /// Level n has label n - 1.
  Vocabulary labels;
  Cells lows;
  Cells highs;
  /// Numbers are multiples of `step / scale`.
  double step = 0;
  double scale = 0;

  int32_t size() const { return static_cast<int32_t>(lows.size()); }
  ColumnSpec unlabelled_spec() const { return {name, static_cast<Kind>(kind)}; }
  ColumnSpec spec() const;
  double rounded(double number) const;
  /// `place` is from 0 to 1.
  double cell_at(int64_t level, double place) const {
    const double low = lows[level];
    return low == highs[level] ? low : rounded(low + place * (highs[level] - low));
  }
  void put(std::span<const double> cells, Columns& columns) const;
  bool can_put(double cell) const;
  void validate() const;

  bool operator==(const Levels&) const = default;
  void list(model::Fields& add) {
    add("name", name);
    add("kind", kind);
    add("labels", labels);
    add("lows", lows);
    add("highs", highs);
    add("step", step);
    add("scale", scale);
  }
};

struct Coding {
  /// Only level 0 if the column singles its holders out, or if too few have a value.
  Levels levels;
  std::vector<int32_t> level_of_cell;
  /// Of a category, from the missing one on.
  std::vector<int32_t> level_of_code;
  /// What was done to the column, for the summary.
  std::string remark;

  bool is_empty() const { return levels.size() == 1; }
};

/// Each level has `min_users` of the `holders`, of whom each cell has one. Rare categories share a
/// level, rare sets and numbers join those like them, and extreme numbers are bounded.
Coding code_cells(const ColumnSpec& spec, std::span<const double> cells,
                  std::span<const int64_t> holders, int64_t min_users, int32_t most_levels);

/// The places for columns in a model. Those in use come first, and have `levels`.
template <class Column>
struct Places {
  std::vector<Column> all = std::vector<Column>(most_kept_columns);

  std::span<const Column> used() const {
    return {all.begin(),
            std::ranges::find(all, 0, [](auto& column) { return column.levels.size(); })};
  }
  Column& add() { return all.at(used().size()); }
  void list(const std::string& stem, model::Fields& fields) {
    for (int number = 0; Column & column : all)
      fields.optional(stem + std::to_string(++number), column);
  }
};

}  // namespace ratesynth::columns
