// A typed table as a source: a Parquet file, a data frame or a generated dataset.

#include <map>

#include "input/columns/choice.hpp"
#include "input/sources/sources.hpp"

namespace ratesynth::input {
namespace {

/// As a text file would have it.
std::string spelled_cell(const Column& column, int64_t row) {
  std::string cell;
  if (column.list_offsets.empty()) {
    spell_entry(column, row, cell);
    return cell;
  }
  for (int64_t entry = column.list_offsets[row]; entry < column.list_offsets[row + 1]; ++entry) {
    spell_entry(column, entry, cell);
    cell += entry_end;
  }
  return '[' + cell + ']';
}

std::vector<std::string> first_cells(ColumnTable& table, size_t column) {
  std::vector<std::string> cells;
  const size_t groups = table.part_rows().size();
  for (size_t group = 0; group < groups && cells.size() < sample_rows; ++group) {
    table.read(group, {&column, 1}, [&](std::span<const Column> batch) {
      for (int64_t row = 0; row < batch[0].rows() && cells.size() < sample_rows; ++row)
        cells.push_back(spelled_cell(batch[0], row));
      return cells.size() < sample_rows;
    });
  }
  return cells;
}

void detect_table_dialect(ColumnTable& table, int64_t rows, const ReadOptions& options,
                          Dialect& dialect) {
  if (options.layout != Layout::triples)
    fail("this table names its columns, which may hold lists; leave out {}", option("layout"));
  const auto headings = table.headings();
  for (const auto& heading : headings) dialect.header.push_back(heading.name);
  dialect.usual_fields = dialect.most_fields = headings.size();
  std::map<size_t, std::vector<std::string>> known;
  const auto cells = [&](size_t column) {
    if (column >= headings.size())
      return Texts(std::min<size_t>(rows, sample_rows), dialect.cell({}, column));
    if (!known.contains(column)) known[column] = first_cells(table, column);
    return Texts(known[column].begin(), known[column].end());
  };
  const auto may_hold_times = [&](size_t column) {
    return column >= headings.size() || headings[column].holds_timestamps;
  };
  choose_columns({{}, cells, may_hold_times}, options, dialect);
}

/// `batch` has the dialect's stored columns. Errors give its first row the number `first_row`.
void convert_batch(std::span<const Column> batch, int64_t first_row, const Dialect& dialect,
                   Converter& converter) {
  const Positions columns = dialect.stored_columns();
  std::vector<Cells> cells(dialect.most_fields);
  // Otherwise lists are written as text, or a basket's items share one time.
  bool is_aligned = true;
  for (size_t at = 0; at < columns.size(); ++at) {
    cells[columns[at]].typed = &batch[at];
    const auto offsets = batch[at].list_offsets;
    is_aligned &=
        dialect.has_lists && columns[at] != dialect.user_column
            ? !offsets.empty() &&
                  std::ranges::equal(offsets, cells[dialect.item_column].typed->list_offsets)
            : offsets.empty();
  }
  // After a row that needs a rule, few are offered at once, as more such may follow. Many more
  // than this would push their own look-ups out of the cache.
  constexpr int64_t most_offered = 256;
  for (int64_t row = 0, offered = most_offered; row < batch[0].rows();) {
    const int64_t end = std::min(row + offered, batch[0].rows());
    if (is_aligned) row += converter.add_plain(cells, {row, end});
    offered = row == end ? std::min(2 * offered, most_offered) : 4;
    if (row == end) continue;
    Record record;
    record.fields.resize(dialect.most_fields);
    for (const size_t column : columns) {
      record.fields[column] =
          record.unescaped.emplace_front(spelled_cell(*cells[column].typed, row));
      if (!is_utf8(record.fields[column]))
        fail_at(first_row + row, "{} holds bytes that are not UTF-8", dialect.words_for(column));
    }
    at_line(first_row + row++, [&] { converter.add(record, 0); });
  }
}

}  // namespace

void read_table_part(ColumnTable& table, FilePart& part, const ReadOptions& options,
                     ParsedRows& rows) {
  const std::vector<int64_t> starts = offsets_of(table.part_rows());
  if (starts.back() == 0) fail("{}", empty_file);
  detect_table_dialect(table, starts.back(), options, part.dialect);
  const auto byte_of = [&](int64_t row) {
    return even_share(part.file_bytes, starts.back(), row).begin;
  };
  rows.place = uint64_t{part.file_index} << 32;
  for (size_t group = 0; group + 1 < starts.size(); ++group) {
    int64_t row = starts[group];
    if (row == starts[group + 1] || !part.bytes.contains(byte_of(row))) continue;
    Converter converter(part.dialect, options, rows);
    table.read(group, part.dialect.stored_columns(), [&](std::span<const Column> batch) {
      convert_batch(batch, row + 1, part.dialect, converter);
      row += batch[0].rows();
      part.on_progress(std::min(byte_of(row - 1), part.bytes.end) - part.bytes.begin);
      return true;
    });
  }
  part.stop = part.bytes.end;
}

}  // namespace ratesynth::input
