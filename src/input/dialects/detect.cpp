// Works out how a text is written, from its first rows.

#include "input/columns/choice.hpp"

namespace ratesynth::input {
namespace {

constexpr size_t sample_bytes = 1 << 18;
/// Among separators that fit equally well, the one less likely to be part of a field comes first.
/// The first is Hive's.
constexpr std::array<std::string_view, 7> usual_separators{"\x01", "\t", "::",      ";",
                                                           "|",    ",",  blank_runs};

void refuse_other_formats(std::string_view start) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 17> signatures{{
      {parquet_signature, "Parquet in a pipe or an archive"},
      {"PK\x03\x04", "an archive in a pipe or in another archive"},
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
    if (start.starts_with(signature))
      fail("this is {}, which cannot be read; give a file of CSV, JSON lines or Parquet", kind);
  }
  const size_t entry = start.find_first_not_of(" \t\r\n", 1);
  if (!start.starts_with('[') || entry == start.npos) return;
  const std::string_view line = start.substr(0, start.find_first_of("\r\n"));
  if (start[entry] == '{' || start[entry] == '[' || start[entry] == '"' ||
      (has_digit(start.substr(entry, 1)) && line.find(',') < line.find(']')))
    fail("this is an array in JSON; give the ratings as CSV, or with one object on each line");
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

/// The first rows that are not blank, as `split` makes them. It is like `split_record`.
template <class Split>
std::vector<Record> first_records(TextWindow& window, int64_t first_line, Split split) {
  std::vector<Record> records;
  size_t used = 0;
  for (int64_t line = first_line; records.size() < sample_rows;) {
    if ((used == window.text().size() && window.is_last()) ||
        (used > sample_bytes && records.size() >= 3))
      break;
    if (used > 4 * max_line_bytes) fail_at(line, "too many blank lines");
    Record record;
    if (!split(window.text().substr(used), line, record)) {
      window.extend();
      return first_records(window, first_line, split);
    }
    used += record.text.size();
    line += record.line_ends;
    if (!record.is_decoration()) records.push_back(std::move(record));
  }
  return records;
}

std::vector<Record> split_sample(TextWindow& window, std::string_view separator,
                                 int64_t first_line) {
  return first_records(window, first_line,
                       [&](std::string_view text, int64_t line, Record& record) {
                         return split_record(text, window.is_last(), separator, line, record);
                       });
}

/// How well a separator explains the rows; the greatest wins.
std::tuple<bool, double, bool> fitness(Records rows, std::string_view separator,
                                       const ReadOptions& options) {
  if (options.subject == Subject::item_list && separator == blank_runs) return {};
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
                           (separator != blank_runs || mostly(rows, 1, is_number));
  return {has_header, static_cast<double>(fitting) / static_cast<double>(rows.size()), has_ratings};
}

std::string_view best_separator(TextWindow& window, const ReadOptions& options) {
  std::array<std::tuple<bool, double, bool>, usual_separators.size()> scores;
  std::ranges::transform(usual_separators, scores.begin(), [&](std::string_view separator) {
    return fitness(split_sample(window, separator, 1), separator, options);
  });
  return usual_separators[std::ranges::max_element(scores) - scores.begin()];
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
      has_padded_decimals |= readings.either() && cell.ends_with('0');
    }
  }
  if (point_only != comma_only) dialect.decimal_mark = point_only ? '.' : ',';
  // Semicolons come from locales that group with points, and whoever pads 1.2 to 1.200 pads 15 too.
  dialect.points_may_group = dialect.separator == ";" || (has_whole_number && has_padded_decimals);
}

void refuse_blocks(Records records) {
  if (records.size() > 1 && records[0].is_block_heading() &&
      has_digit(records[0].fields[0].substr(0, 1)) && !records[1].fields[0].ends_with(':')) {
    fail_at(records[0].line, "{} looks like an item, above a block of its users; pass {}",
            shown(records[0].fields[0]), option("layout", "blocks"));
  }
}

/// Without names, another column would stand in for a partition's.
void refuse_partitioned_ids(const Dialect& dialect) {
  for (const Constant& partition : dialect.constants) {
    if (!meaning_of(partition.name).is_surely_id()) continue;
    fail(
        "the files of this partition lack its column {}; choose with {}, in which partitions come "
        "last, or name the files if that column is not needed",
        shown(partition.name), option("columns"));
  }
}

void detect_json_dialect(TextWindow& window, const ReadOptions& options, Dialect& dialect) {
  if (options.layout != Layout::triples)
    fail("JSON names its keys, whose values may be lists; leave out {}", option("layout"));
  JsonKeys keys{.columns = {}, .learns = true};
  const auto records =
      first_records(window, 1, [&](std::string_view text, int64_t line, Record& record) {
        return split_json(text, window.is_last(), keys, line, record);
      });
  dialect.is_json = true;
  dialect.header.resize(keys.columns.size());
  for (const auto& [key, column] : keys.columns) dialect.header[column] = key;
  dialect.most_fields = dialect.header.size();
  // Spark leaves out the key of a null, so one that an option names may first come on a later line.
  std::vector<std::string> wanted = options.columns;
  if (options.time_column != "none") wanted.push_back(options.time_column);
  for (const KeptColumn& column : options.keep_columns) wanted.push_back(column.name);
  for (const std::string& key : wanted) {
    if (key.empty() || is_numeral(key) || !columns_called(key, dialect).empty()) continue;
    dialect.header.push_back(key);
    ++dialect.most_fields;
  }
  dialect.data_offset = window.offset();
  at_line(records.empty() ? 1 : records[0].line,
          [&] { choose_columns(sample_of(records, dialect), options, dialect); });
}

}  // namespace

void detect_dialect(TextWindow& window, const ReadOptions& options, Dialect& dialect) {
  constexpr size_t tar_signature_at = 257;
  while (window.text().size() < 2 * tar_signature_at && !window.is_last()) window.extend();
  if (window.text().size() > tar_signature_at &&
      window.text().substr(tar_signature_at - 1).starts_with({"\0ustar", 6}))
    fail("an archive cannot be read from a pipe; give its file name");
  if (window.text().starts_with(byte_order_mark)) window.consume(byte_order_mark.size());
  const std::string_view start = window.text().substr(0, 60);
  if (starts_json_object(start)) return detect_json_dialect(window, options, dialect);
  refuse_other_formats(start);

  const std::string announced = take_separator_line(window);
  dialect.separator = options.separator.empty() ? announced : options.separator;
  if (dialect.separator.empty()) dialect.separator = best_separator(window, options);
  if (!announced.empty()) ++dialect.data_line;
  const std::vector<Record> records = split_sample(window, dialect.separator, dialect.data_line);
  if (records.empty()) fail("{}", empty_file);
  if (starts_json_object(records[records.size() / 2].text)) {
    dialect.separator.clear();
    return detect_json_dialect(window, options, dialect);
  }
  for (const Record& record : records) check_text(record.text, record.line, options.encoding);

  if (options.layout != Layout::blocks) refuse_blocks(records);
  if (options.layout != Layout::triples) {
    refuse_partitioned_ids(dialect);
    dialect.constants.clear();
  }
  // In the order of `Layout`.
  constexpr std::array understand{understand_triples, understand_adjacency, understand_matrix,
                                  understand_blocks};
  const size_t leading = understand[static_cast<size_t>(options.layout)](records, options, dialect);
  if (options.layout == Layout::triples && dialect.header.empty() && options.columns.empty())
    refuse_partitioned_ids(dialect);
  dialect.decimal_mark = options.decimal_mark;
  if (!dialect.decimal_mark && !dialect.has_lists)
    detect_decimal_mark(Records(records).subspan(leading), options.layout, dialect);
  if (leading > 0) {
    const Record& last = records[leading - 1];
    dialect.data_line = last.line + last.line_ends;
    window.consume(last.text.data() + last.text.size() - window.text().data());
  }
  dialect.data_offset = window.offset();
}

}  // namespace ratesynth::input
