#pragma once

#include "input/dialects/dialect.hpp"
#include "input/exchange/parsed_rows.hpp"

namespace ratesynth::input {

/// One column of a batch: typed, or else fields of text.
struct Cells {
  const Column* typed = nullptr;
  FieldColumn fields = {};
};

/// Appends an entry as a text file would have it.
void spell_entry(const Column& column, int64_t entry, std::string& text);

/// Turns the cells of one part of a file into rows, whatever their source.
///
/// A source offers batches, which are converted a column at a time up to the first row that needs
/// a rule: one with a missing id, say, or a fault. That row it then offers alone, as text.
class Converter {
 public:
  Converter(const Dialect& dialect, const ReadOptions& options, ParsedRows& rows);

  /// Adds the leading rows that need no rule, and returns their number. `batch` has the dialect's
  /// stored columns in their places. Fields start at `rows`, and lists have equal lengths.
  int64_t add_plain(std::span<const Cells> batch, Range rows);
  /// Adds or skips any row of the right width, or throws. `offset` tells it from others of its
  /// file.
  void add(const Record& record, int64_t offset);

 private:
  struct Ids {
    IdTable& table;
    std::string_view role;
    size_t column;
    /// Whether the first ids are all numbers, so that NULL or NA among them can be no id.
    bool are_numbers;
    Buffer<uint32_t> codes = {};
    /// Or those of a matrix's columns.
    Buffer<uint32_t> dictionary_codes = {};
  };

  // A column at a time. Each cuts `entries` short at the first that needs a rule.
  void code_ids(std::span<const Cells> batch, Ids& ids, Range& entries);
  void read_ratings(std::span<const Cells> batch, Range& entries);
  void read_times(std::span<const Cells> batch, Range& entries);
  void read_kept(std::span<const Cells> batch, Range entries);
  FieldColumn fields_of(std::span<const Cells> batch, size_t column, Range entries);
  FieldColumn fields_of(const Column& column, Range entries);

  // The rules. Nothing stands for a cell that is missing and may be skipped.
  std::optional<uint32_t> code_of(std::string_view id, Ids& ids);
  std::optional<double> rating_in(std::string_view cell, size_t column) const;
  /// Says whether it did.
  bool add_pair(std::string_view item, std::string_view rating, std::string_view time);
  void add_kept(size_t place, std::string_view cell);
  void add_lists(const Record& record);
  void add_matrix_cells(const Record& record);
  uint32_t code_of_unnamed_user(int64_t offset);
  /// Moves the entries converted so far to the rows.
  void store();

  const Dialect& dialect_;
  const ReadOptions& options_;
  ParsedRows& rows_;
  /// NaN if there is none.
  double missing_rating_;
  Ids users_;
  Ids items_;
  Buffer<double> ratings_;
  Buffer<int64_t> times_;
  /// For each kept column, its cells' codes.
  std::vector<Buffer<int64_t>> kept_;
  /// What `fields_of` gives a view of.
  std::string field_text_;
  Buffer<uint32_t> field_ends_;
  /// Of a matrix's row.
  std::vector<std::pair<uint64_t, double>> rated_cells_;
};

}  // namespace ratesynth::input
