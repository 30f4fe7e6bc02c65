#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace ratesynth {

/// A `real` is a float. A `whole` number is an int64, as is a `time` in Unix seconds.
enum class Kind { real, whole, time };
/// As files spell them.
inline constexpr std::array<std::string_view, 3> kind_names{"real", "whole", "time"};

/// Something that each entry has beside its user and item.
struct ColumnSpec {
  /// As a table's header has it.
  std::string name;
  Kind kind = Kind::real;

  bool operator==(const ColumnSpec&) const = default;
};

inline const ColumnSpec rating_column{"rating", Kind::real};
inline const ColumnSpec time_column{"timestamp", Kind::time};

/// What a log, a model or a dataset holds beyond who has which item.
struct Schema {
  /// Each user's entries are events, oldest first. Repeats, and all columns but ratings, need that.
  bool order = false;
  bool repeats = false;
  /// In the order in which a table has them.
  std::vector<ColumnSpec> columns = {};

  bool has(const ColumnSpec& column) const { return std::ranges::count(columns, column) > 0; }
  bool operator==(const Schema&) const = default;
};

}  // namespace ratesynth
