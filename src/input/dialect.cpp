#include "input/dialect.hpp"

#include <fmt/format.h>

#include <array>

#include "input/encoding.hpp"
#include "input/json_lines.hpp"
#include "input/line_error.hpp"
#include "input/numbers.hpp"
#include "input/sample.hpp"

namespace ratesynth::input {
namespace {

constexpr size_t sample_bytes = 1 << 18;
/// Among separators that fit equally well, the one less likely to be part of a field comes first.
/// The first is Hive's.
constexpr std::array<std::string_view, 7> usual_separators{"\x01", "\t", "::",      ";",
                                                           "|",    ",",  blank_runs};

void refuse_other_formats(std::string_view start) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 16> signatures{{
      {parquet_signature, "Parquet in a pipe or an archive"},
      {"ARROW1", "an Arrow file"},
      {"\x89HDF", "an HDF5 file"},
      {"\x93NUMPY", "a NumPy array"},
      {"\xd0\xcf\x11\xe0", "an Excel workbook"},
      {"SQLite format 3", "an SQLite database"},
      {"MATLAB 5.0", "a MATLAB file"},
      {"\x1f\x8b", "compressed a second time"},
      {"7z\xbc\xaf", "a 7z archive"},
      {"Rar!\x1a", "a RAR archive"},
      {"\x04\x22\x4d\x18", "an LZ4 file"},
      {"ORC\x0a", "an ORC file"},
      {"Obj\x01", "an Avro file"},
      {"{'", "Python's text for a dictionary"},
      {"<!DOCTYPE", "a web page"},
      {"version https://git-lfs", "a Git LFS pointer"},
  }};
  for (const auto& [signature, kind] : signatures) {
    if (start.starts_with(signature)) {
      throw Error(fmt::format(
          "this is {}, which cannot be read; give a file of CSV, JSON lines or Parquet", kind));
    }
  }
  const size_t entry = start.find_first_not_of(" \t\r\n", 1);
  if (!start.starts_with('[') || entry == start.npos) return;
  const std::string_view line = start.substr(0, start.find_first_of("\r\n"));
  if (start[entry] == '{' || start[entry] == '[' || start[entry] == '"' ||
      (has_digit(start.substr(entry, 1)) && line.find(',') < line.find(']'))) {
    throw Error(
        "this is an array in JSON; give the ratings as CSV, or with one object on each line");
  }
}

/// Consumes Excel's `sep=;` line and returns its separator, if the text starts with one.
std::string take_separator_line(TextWindow& window) {
  const std::string_view text = window.text().substr(0, 16);
  const std::string_view first_line = text.substr(0, text.find_first_of("\r\n"));
  const size_t quotes = first_line.starts_with('"') ? 1 : 0;
  if (first_line.size() != 5 + 2 * quotes || lower_case(text.substr(quotes, 4)) != "sep=")
    return {};
  window.consume(next_line_start(text, true, 0));
  return std::string(text.substr(quotes + 4, 1));
}

/// Returns nothing if the window holds too little. `split` is like `split_record`.
template <class Split>
std::optional<std::vector<Record>> take_sample(const TextWindow& window, int64_t line,
                                               Split split) {
  std::vector<Record> records;
  std::string_view rest = window.text();
  while (records.size() < sample_rows && !(rest.empty() && window.is_last())) {
    const size_t used = window.text().size() - rest.size();
    if (used > sample_bytes && records.size() >= 3) break;
    if (used > 4 * max_line_bytes) throw LineError(line, "too many blank lines");
    Record record;
    if (!split(rest, line, record)) return std::nullopt;
    rest.remove_prefix(record.text.size());
    line += record.line_ends;
    if (!record.is_decoration()) records.push_back(std::move(record));
  }
  return records;
}

/// How well a separator explains the rows; the greatest wins.
std::tuple<bool, double, bool> fitness(const Sample& sample, const ReadOptions& options) {
  Records rows = sample.records;
  const bool is_triples = options.layout == Layout::triples;
  const bool has_header =
      is_triples &&
      std::ranges::any_of(rows.first(std::min(rows.size(), most_leading_rows)),
                          [&](const auto& row) { return is_known_header(row, options); });
  while (!rows.empty() && rows.front().has_comment_mark()) rows = rows.subspan(1);
  // The later rows are the least likely to be titles.
  rows = rows.subspan(rows.size() / 3);
  const size_t usual = usual_field_count(rows);
  const auto fitting = std::ranges::count_if(rows, [&](const Record& row) {
    return row.fields.size() > 1 &&
           (row.fields.size() == usual || options.layout == Layout::adjacency);
  });
  if (fitting == 0) return {has_header && rows.size() <= 1, 0, false};
  // In `ann,Apollo 13` the number is no sign that spaces separate.
  const bool has_ratings = is_triples && mostly(rows, 2, is_number) &&
                           (sample.separator != blank_runs || mostly(rows, 1, is_number));
  return {has_header, static_cast<double>(fitting) / static_cast<double>(rows.size()), has_ratings};
}

Sample best_sample(TextWindow& window, std::span<const std::string_view> separators, int64_t line,
                   const ReadOptions& options) {
  std::vector<Sample> samples;
  while (samples.size() < separators.size()) {
    const std::string_view separator = separators[samples.size()];
    auto records =
        take_sample(window, line, [&](std::string_view text, int64_t at, Record& record) {
          return split_record(text, window.is_last(), separator, at, record);
        });
    if (records) {
      samples.push_back({separator, std::move(*records)});
    } else {
      samples.clear();
      window.extend();
    }
  }
  std::vector<std::tuple<bool, double, bool>> scores;
  scores.reserve(samples.size());
  for (const Sample& sample : samples) scores.push_back(fitness(sample, options));
  return std::move(samples[std::ranges::max_element(scores) - scores.begin()]);
}

/// Finds the mark that the sample's unambiguous numbers use.
void detect_decimal_mark(Records rows, Layout layout, Dialect& dialect) {
  bool point_only = false;
  bool comma_only = false;
  bool has_whole_number = false;
  bool has_padded_decimals = false;
  const bool is_matrix = layout == Layout::matrix;
  for (const Record& row : rows) {
    const size_t first = is_matrix ? dialect.item_column : dialect.rating_column;
    for (size_t at = first; at < row.fields.size() && (is_matrix || at == first); ++at) {
      const std::string_view cell = row.fields[at];
      if (cell.find_first_of(".,") == std::string_view::npos) {
        has_whole_number |= plain_number(cell).value_or(0) != 0;
        continue;
      }
      const Readings readings = readings_of(cell);
      point_only |= readings.with_point && !readings.with_comma;
      comma_only |= readings.with_comma && !readings.with_point;
      has_padded_decimals |= readings.any() && cell.ends_with('0');
    }
  }
  if (point_only != comma_only) dialect.decimal_mark = point_only ? '.' : ',';
  // Semicolons come from locales that group with points, and whoever pads 1.2 to 1.200 pads 15 too.
  dialect.points_may_group = dialect.separator == ";" || (has_whole_number && has_padded_decimals);
}

void refuse_blocks(Records records) {
  if (records.size() > 1 && records[0].is_block_heading() &&
      has_digit(records[0].fields[0].substr(0, 1)) && !records[1].fields[0].ends_with(':')) {
    throw LineError(records[0].line,
                    fmt::format("{} looks like an item, above a block of its users; pass {}",
                                shown(records[0].fields[0]), option("layout", "blocks")));
  }
}

Dialect detect_json_dialect(TextWindow& window, const ReadOptions& options) {
  if (options.layout != Layout::triples) {
    throw Error("JSON names its keys, whose values may be lists; leave out " + option("layout"));
  }
  JsonSplitter splitter;
  const auto split = [&](std::string_view text, int64_t line, Record& record) {
    return splitter.split(text, window.is_last(), line, record);
  };
  std::optional<std::vector<Record>> records;
  while (!(records = take_sample(window, 1, split))) window.extend();
  Dialect dialect;
  dialect.is_json = true;
  dialect.header = splitter.keys();
  dialect.data_offset = window.offset();
  dialect.usual_fields = dialect.most_fields = dialect.header.size();
  for (Record& record : *records) record.fields.resize(dialect.most_fields);
  choose_columns(*records, records->empty() ? 1 : records->front().line, options, dialect);
  return dialect;
}

}  // namespace

Dialect detect_dialect(TextWindow& window, const ReadOptions& options) {
  while (window.text().size() < 64 && !window.is_last()) window.extend();
  if (window.text().starts_with(byte_order_mark)) window.consume(byte_order_mark.size());
  const std::string_view start = window.text().substr(0, 60);
  if (starts_json_object(start)) return detect_json_dialect(window, options);
  refuse_other_formats(start);

  Dialect dialect;
  const std::string announced = take_separator_line(window);
  if (!announced.empty()) ++dialect.data_line;
  const std::string_view given = options.separator.empty() ? announced : options.separator;
  const Sample sample =
      best_sample(window, given.empty() ? usual_separators : std::span(&given, 1).subspan(0),
                  dialect.data_line, options);
  const Records records = sample.records;
  if (records.empty()) throw Error(std::string(empty_file));
  if (starts_json_object(records[records.size() / 2].text))
    return detect_json_dialect(window, options);
  for (const Record& record : records) check_text(record.text, record.line, options.encoding);

  dialect.separator = sample.separator;
  if (options.layout != Layout::blocks) refuse_blocks(records);
  // In the order of `Layout`.
  constexpr std::array understand{understand_triples, understand_adjacency, understand_matrix,
                                  understand_blocks};
  const size_t leading = understand[static_cast<size_t>(options.layout)](records, options, dialect);
  dialect.decimal_mark = options.decimal_mark;
  if (!dialect.decimal_mark && !dialect.has_lists)
    detect_decimal_mark(records.subspan(leading), options.layout, dialect);
  if (leading > 0) {
    const Record& last = records[leading - 1];
    dialect.data_line = last.line + last.line_ends;
    window.consume(last.text.data() + last.text.size() - window.text().data());
  }
  dialect.data_offset = window.offset();
  return dialect;
}

}  // namespace ratesynth::input
