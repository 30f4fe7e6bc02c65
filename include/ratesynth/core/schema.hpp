#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace ratesynth {

/// A `real` is a float. A `whole` number is an int64, as is a `time` in Unix seconds. A `number` is
/// a double, and a `category` an int32 position in its labels; only these may be missing. A `set`
/// is a category whose labels are its members, joined by `member_separator`.
enum class Kind { real, whole, time, number, category, set };
/// As files spell them.
inline constexpr std::array<std::string_view, 6> kind_names{"real",   "whole",    "time",
                                                            "number", "category", "set"};
/// Checksums go by bits, so no other NaN will do.
inline constexpr double missing_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr int32_t missing_category = -1;
inline constexpr char member_separator = '|';

/// Something that each entry has beside its user and item, or that each user or item has.
struct ColumnSpec {
  /// As a table's header has it.
  std::string name;
  Kind kind = Kind::real;
  /// Distinct, and in UTF-8.
  std::vector<std::string> labels = {};

  bool has_labels() const { return kind == Kind::category || kind == Kind::set; }
  bool operator==(const ColumnSpec&) const = default;
};

inline const ColumnSpec rating_column{"rating", Kind::real};
inline const ColumnSpec time_column{"timestamp", Kind::time};

/// Of events, of users and of items. Each has a place in a model's file.
inline constexpr size_t most_kept_columns = 64;

/// What a log, a model or a dataset holds beyond who has which item.
struct Schema {
  /// Each user's entries are events, oldest first. Repeats, and all columns but ratings, need that.
  bool order = false;
  bool repeats = false;
  /// In the order in which a table has them.
  std::vector<ColumnSpec> columns = {};
  std::vector<ColumnSpec> user_columns = {};
  /// Only a reference's have their labels here, as those may be millions of titles.
  std::vector<ColumnSpec> item_columns = {};

  bool has(const ColumnSpec& column) const { return std::ranges::count(columns, column) > 0; }
  bool operator==(const Schema&) const = default;
};

}  // namespace ratesynth
