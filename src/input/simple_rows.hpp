#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "input/dialect.hpp"
#include "input/field_column.hpp"
#include "input/parsed_rows.hpp"
#include "ratesynth/core/buffer.hpp"

namespace ratesynth::input {

/// The fast path for triples: rows of ASCII with the usual number of fields, no padding and no
/// doubt about their meaning. It reports no fault, and stops at any row it is unsure of.
///
/// Vector code lists a block's stops: its separators, quotes and line ends. Rows with the same
/// sequence of stops form a run, which is then read a column at a time.
class SimpleRows {
 public:
  SimpleRows(const Dialect& dialect, std::optional<double> missing_number);

  struct Progress {
    size_t bytes = 0;
    int64_t lines = 0;
  };
  /// Reads rows that end within `limit` bytes. `text` comes from a `TextWindow`.
  Progress read(std::string_view text, size_t limit, ParsedRows& rows);

 private:
  /// The stops of a run's rows.
  struct Shape {
    std::vector<char> letters;
    /// Those that must follow the one before at once, as LF follows CR.
    std::vector<size_t> glued;
    /// The one that ends each field.
    std::vector<size_t> field_ends;
  };

  /// Reads whole rows of a block, and says whether it left only for want of more text.
  bool read_block(std::string_view block, ParsedRows& rows, Progress& progress);
  /// Sets `shape_` from the row whose first stop is `stops[0]`, if that row is simple.
  bool learn_shape(const char* text, const uint32_t* stops);
  /// Each of these returns how many rows, from the first, pass it.
  size_t match_shape(const char* text, const uint32_t* stops, size_t count) const;
  size_t read_ratings(FieldColumn cells);
  size_t read_times(FieldColumn cells);
  size_t read_run(const char* text, const uint32_t* stops, size_t count, ParsedRows& rows);

  const Dialect& dialect_;
  /// NaN if there is none.
  double missing_number_;
  bool applies_;
  Shape shape_;
  Buffer<uint32_t> stops_;
  Buffer<double> ratings_;
  Buffer<int64_t> times_;
  Buffer<uint32_t> user_codes_;
  Buffer<uint32_t> item_codes_;
};

}  // namespace ratesynth::input
