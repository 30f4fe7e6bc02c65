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

/// The position that an option names in `header`, or gives as a number from 1.
size_t find_column(std::string_view option_name, const std::string& wanted,
                   const std::vector<std::string>& header, size_t field_count, int64_t line);

// Each of these fills in the dialect's header, columns and field counts, and returns the number of
// records before the data. `records` is never empty.
size_t understand_triples(Records records, const ReadOptions& options, Dialect& dialect);
size_t understand_adjacency(Records records, const ReadOptions& options, Dialect& dialect);
size_t understand_matrix(Records records, const ReadOptions& options, Dialect& dialect);

/// Whether a row names both a user and an item column, or all those of `columns`.
bool is_known_header(const Record& record, const ReadOptions& options);

}  // namespace ratesynth::input
