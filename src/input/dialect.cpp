#include "input/dialect.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <map>

#include "input/encoding.hpp"
#include "input/line_error.hpp"
#include "input/numbers.hpp"
#include "input/sample.hpp"

namespace ratesynth::input {
namespace {

constexpr size_t sample_rows = 300;
constexpr size_t sample_bytes = 1 << 18;
/// Among separators that fit equally well, the one less likely to be part of a field comes first.
constexpr std::array<std::string_view, 6> usual_separators{"\t", "::", ";", "|", ",", blank_runs};

void refuse_other_formats(std::string_view start) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 13> signatures{{
      {"PAR1\x15", "a Parquet file"},
      {"ARROW1", "an Arrow file"},
      {"\x89HDF", "an HDF5 file"},
      {"\x93NUMPY", "a NumPy array"},
      {"\xd0\xcf\x11\xe0", "an Excel workbook"},
      {"SQLite format 3", "an SQLite database"},
      {"MATLAB 5.0", "a MATLAB file"},
      {"\x1f\x8b", "compressed a second time"},
      {"{\"", "JSON"},
      {"{'", "JSON"},
      {"[{", "JSON"},
      {"<!DOCTYPE", "a web page"},
      {"version https://git-lfs", "a Git LFS pointer"},
  }};
  for (const auto& [signature, kind] : signatures) {
    if (start.starts_with(signature)) {
      throw Error(fmt::format("this is {}, not a table in text; give the ratings as CSV", kind));
    }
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

/// Returns nothing if the window holds too little.
std::optional<Sample> take_sample(const TextWindow& window, std::string_view separator,
                                  int64_t line) {
  Sample sample{separator, {}};
  std::string_view rest = window.text();
  while (sample.records.size() < sample_rows && !(rest.empty() && window.is_last())) {
    const size_t used = window.text().size() - rest.size();
    if (used > sample_bytes && sample.records.size() >= 3) break;
    if (used > 4 * max_line_bytes) throw LineError(line, "too many blank lines");
    Record record;
    if (!split_record(rest, window.is_last(), separator, line, record)) return std::nullopt;
    rest.remove_prefix(record.text.size());
    line += record.line_ends;
    if (record.filled() > 0) sample.records.push_back(std::move(record));
  }
  return sample;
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
    if (auto sample = take_sample(window, separators[samples.size()], line)) {
      samples.push_back(std::move(*sample));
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

}  // namespace

size_t usual_field_count(Records records) {
  std::map<size_t, size_t> votes;
  size_t usual = 0;
  for (const Record& record : records) {
    const size_t count = record.fields.size();
    // In a very short file, a row must outvote a title.
    const bool has_digit = record.text.find_first_of("0123456789") != std::string_view::npos;
    votes[count] += 1 + (count > 1 ? 1 : 0) + (count > 1 && has_digit ? 1 : 0);
    if (votes[count] > votes[usual]) usual = count;
  }
  return usual;
}

size_t find_column(std::string_view option_name, const std::string& wanted,
                   const std::vector<std::string>& header, size_t field_count, int64_t line) {
  size_t position = 0;
  const char* end = wanted.data() + wanted.size();
  if (std::from_chars(wanted.data(), end, position).ptr == end) {
    if (position >= 1 && position <= field_count) return position - 1;
    throw LineError(line,
                    fmt::format("{} asks for column {}, but the columns are numbered from 1 to {}",
                                option(option_name), wanted, field_count));
  }
  const auto is_wanted = [&](const std::string& name) {
    return lower_case(name) == lower_case(wanted) ||
           lower_case(name).starts_with(lower_case(wanted) + ":");
  };
  if (std::ranges::count(header, wanted) == 1) {
    return std::ranges::find(header, wanted) - header.begin();
  }
  const auto count = std::ranges::count_if(header, is_wanted);
  if (count == 1) return std::ranges::find_if(header, is_wanted) - header.begin();
  if (header.empty()) {
    throw LineError(
        line,
        fmt::format("{} names {}, but the file has no header; count the columns from 1 instead",
                    option(option_name), shown(wanted)));
  }
  throw LineError(line, fmt::format("{} names {}, but {} columns of the header {} have that name",
                                    option(option_name), shown(wanted), count,
                                    shown(fmt::to_string(fmt::join(header, ",")))));
}

Dialect detect_dialect(TextWindow& window, const ReadOptions& options) {
  while (window.text().size() < 64 && !window.is_last()) window.extend();
  if (window.text().starts_with(byte_order_mark)) window.consume(byte_order_mark.size());
  refuse_other_formats(window.text());

  Dialect dialect;
  const std::string announced = take_separator_line(window);
  if (!announced.empty()) ++dialect.data_line;
  const std::string_view given = options.separator.empty() ? announced : options.separator;
  const Sample sample =
      best_sample(window, given.empty() ? usual_separators : std::span(&given, 1).subspan(0),
                  dialect.data_line, options);
  const Records records = sample.records;
  if (records.empty()) throw Error("the file is empty");
  for (const Record& record : records) check_text(record.text, record.line, options.encoding);

  dialect.separator = sample.separator;
  const auto understand = options.layout == Layout::triples     ? understand_triples
                          : options.layout == Layout::adjacency ? understand_adjacency
                                                                : understand_matrix;
  const size_t leading = understand(records, options, dialect);
  if (leading < records.size()) {
    dialect.first_row.assign(records[leading].fields.begin(), records[leading].fields.end());
  }
  dialect.decimal_mark = options.decimal_mark;
  if (!dialect.decimal_mark) detect_decimal_mark(records.subspan(leading), options.layout, dialect);
  if (leading > 0) {
    const Record& last = records[leading - 1];
    dialect.data_line = last.line + last.line_ends;
    window.consume(last.text.data() + last.text.size() - window.text().data());
  }
  dialect.data_offset = window.offset();
  return dialect;
}

}  // namespace ratesynth::input
