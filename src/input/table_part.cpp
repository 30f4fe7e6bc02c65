#include "input/table_part.hpp"

#include <algorithm>
#include <vector>

#include "input/batch_reader.hpp"
#include "input/column_names.hpp"
#include "input/line_error.hpp"
#include "input/sample.hpp"

namespace ratesynth::input {
namespace {

std::vector<size_t> used_columns(const Dialect& dialect) {
  std::vector<size_t> columns{dialect.user_column, dialect.item_column, dialect.rating_column,
                              dialect.time_column};
  std::erase(columns, no_column);
  return columns;
}

std::vector<Record> first_rows(ColumnTable& table, const std::vector<size_t>& columns,
                               size_t width) {
  std::vector<Record> rows;
  rows.reserve(sample_rows);
  const size_t parts = table.part_rows().size();
  for (size_t part = 0; part < parts && rows.size() < sample_rows; ++part) {
    table.read(part, columns, [&](std::span<const Column> batch) {
      for (int64_t row = 0; row < batch[0].rows() && rows.size() < sample_rows; ++row) {
        spell_row(batch, columns, row, width, rows.emplace_back());
      }
      return rows.size() < sample_rows;
    });
  }
  return rows;
}

/// Chooses the columns as for text, from the first rows of those that can matter.
Dialect detect_table_dialect(ColumnTable& table, const ReadOptions& options) try {
  if (options.layout != Layout::triples) {
    throw Error("this table names its columns, which may hold lists; leave out " +
                option("layout"));
  }
  const auto headings = table.headings();
  Dialect dialect;
  for (const auto& heading : headings) dialect.header.push_back(heading.name);
  dialect.usual_fields = dialect.most_fields = headings.size();

  Dialect by_names = dialect;
  ReadOptions timeless = options;
  timeless.timeline = {};
  choose_columns({}, 0, timeless, by_names);
  std::vector<size_t> columns = used_columns(by_names);
  for (size_t column = 0; column < headings.size(); ++column) {
    const bool may_give_times =
        headings[column].holds_timestamps || hints_at_time(headings[column].name);
    if (may_give_times && std::ranges::count(columns, column) == 0) columns.push_back(column);
  }
  choose_columns(first_rows(table, columns, headings.size()), 0, options, dialect);
  return dialect;
} catch (const LineError& error) {
  throw Error(error.what());
}

}  // namespace

void read_table_part(ColumnTable& table, const FilePart& part, const ReadOptions& options,
                     ParsedRows& rows, PartOutcome& outcome,
                     const std::function<void(int64_t)>& on_progress) {
  const std::vector<int64_t> starts = offsets_of(table.part_rows());
  if (starts.back() == 0) throw Error(std::string(empty_file));
  outcome.dialect = detect_table_dialect(table, options);
  const std::vector<size_t> columns = used_columns(outcome.dialect);
  const auto byte_of = [&](int64_t row) {
    return even_share(part.file_bytes, starts.back(), row).begin;
  };
  rows.place = {static_cast<uint32_t>(part.file_index), 0};
  for (size_t index = 0; index + 1 < starts.size(); ++index) {
    int64_t row = starts[index];
    if (row == starts[index + 1] ||
        !part.bytes.contains(std::min(byte_of(row), part.file_bytes - 1)))
      continue;
    BatchReader reader(outcome.dialect, options, columns, rows);
    table.read(index, columns, [&](std::span<const Column> batch) {
      reader.read(batch, row + 1);
      row += batch[0].rows();
      on_progress(std::min(byte_of(row - 1), part.bytes.end) - part.bytes.begin);
      return true;
    });
  }
  outcome.stop = part.bytes.end;
}

}  // namespace ratesynth::input
