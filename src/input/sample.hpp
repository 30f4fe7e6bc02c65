#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "input/dialect.hpp"
#include "input/record.hpp"

namespace ratesynth::input {

using Records = std::span<const Record>;

/// The first rows of a file that are not blank, as one separator splits them.
struct Sample {
  std::string_view separator;
  std::vector<Record> records;
};

constexpr size_t sample_rows = 300;
/// Titles and the header are looked for in this many rows.
constexpr size_t most_leading_rows = 100;

/// The commonest number of fields.
size_t usual_field_count(Records records);

/// Whether most rows have a cell in `column` that passes `test`.
template <class Test>
bool mostly(Records records, size_t column, Test test) {
  const auto passing = std::ranges::count_if(records, [&](const Record& record) {
    return column < record.fields.size() && test(record.fields[column]);
  });
  return 2 * passing > std::ssize(records);
}

/// The cells of a column, from the rows that reach it.
std::vector<std::string_view> cells_in(Records rows, size_t column);

// How errors tell the user to name the columns, or the layout.
std::string columns_hint();
std::string layout_hint();

/// Whether the cells are 0, 1, 2... or 1, 2, 3..., as pandas heads columns that have no names.
bool counts_up(std::span<const std::string_view> cells);
/// Whether the first column numbers the rows, as pandas and R do.
bool has_row_numbers(Records rows);
/// Whether all ids are numbers, but for those that are missing.
bool are_numeric_ids(std::span<const std::string_view> ids);
/// Throws if the entries of lists are not plain ids, but bring a rating or the like along.
void check_listed_ids(std::span<const std::string_view> ids, int64_t line);

/// Finds the user, item, rating and time among the columns of `rows`, in text, JSON or a typed
/// table. The dialect's header and its usual and most fields are set. Errors name `line`.
void choose_columns(Records rows, int64_t line, const ReadOptions& options, Dialect& dialect);
/// The part of that for rows without names.
void choose_by_position(Records rows, const ReadOptions& options, Dialect& dialect);

/// The position that an option names in `header`, or gives as a number from 1.
size_t find_column(std::string_view option_name, const std::string& wanted,
                   const std::vector<std::string>& header, size_t field_count, int64_t line);

// Each of these fills in the dialect's header, columns and field counts, and returns the number of
// records before the data. `records` is never empty.
size_t understand_triples(Records records, const ReadOptions& options, Dialect& dialect);
size_t understand_adjacency(Records records, const ReadOptions& options, Dialect& dialect);
size_t understand_matrix(Records records, const ReadOptions& options, Dialect& dialect);
size_t understand_blocks(Records records, const ReadOptions& options, Dialect& dialect);

/// The items in a row of the adjacency layout.
std::vector<std::string_view> adjacent_items(const Record& row, const Dialect& dialect);

/// Whether a row names both a user and an item column, or all those of `columns`.
bool is_known_header(const Record& record, const ReadOptions& options);

}  // namespace ratesynth::input
