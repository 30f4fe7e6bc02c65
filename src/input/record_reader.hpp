#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "input/dialect.hpp"
#include "input/parsed_rows.hpp"
#include "input/record.hpp"

namespace ratesynth::input {

/// Turns rows of cells into pairs, or throws a `LineError`. Every rule about a cell is here; the
/// fast paths take only rows that need none.
class RecordReader {
 public:
  RecordReader(const Dialect& dialect, const ReadOptions& options, ParsedRows& rows);

  /// `offset` tells the row from the others of its file.
  void read(const Record& record, int64_t offset);
  /// Takes the item that the following rows rate.
  void start_block(const Record& heading);

 private:
  void take_triple();
  void take_lists(uint32_t user);
  void take_pair(uint32_t user, std::string_view item, std::string_view rating,
                 std::string_view time);
  void take_adjacency_row();
  void take_matrix_row(int64_t offset);

  bool has_right_width() const;
  [[noreturn]] void throw_wrong_width() const;
  /// Empty for `no_column`.
  std::string_view cell(size_t column) const;
  /// Nothing for a missing id that may be skipped.
  std::optional<uint32_t> user_code();
  std::optional<uint32_t> item_code(std::string_view id);
  bool is_present(std::string_view id, std::string_view role, bool among_numbers);
  /// Nothing for a cell that says "not rated".
  std::optional<double> rating_in(std::string_view cell, size_t column) const;
  std::optional<double> number_in(std::string_view cell) const;

  const Dialect& dialect_;
  const ReadOptions& options_;
  ParsedRows& rows_;
  std::optional<double> missing_number_;
  const Record* record_ = nullptr;
  std::string block_item_;
  /// For a matrix, each column's item and the rated cells of the current row.
  std::vector<uint32_t> column_items_;
  std::vector<std::pair<uint64_t, double>> rated_cells_;
};

}  // namespace ratesynth::input
