// Text as a source: delimited rows or JSON lines.

#include <bitset>

#include "input/sources/sources.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::input {
namespace {

/// Also the most ranks that unpack one file.
constexpr int64_t turns_in_round = 64;

std::bitset<turns_in_round> turns_of(const FilePart& part) {
  // Neighbouring turns go to distant parts, so that a short file is shared evenly too.
  constexpr int64_t stride = 39;
  std::bitset<turns_in_round> turns;
  for (int64_t turn = 0; turn < turns_in_round; ++turn) {
    const Range place = even_share(part.file_bytes, turns_in_round, turn * stride % turns_in_round);
    turns[turn] = part.bytes.contains(place.begin);
  }
  return turns;
}

/// Moves to the first line that starts at or after `offset`. Gives up after more than a line's
/// limit, which the rank before will report.
void seek_line(TextWindow& window, int64_t offset) {
  for (window.seek(offset - 1);; window.extend()) {
    const bool gives_up = std::ssize(window.text()) > 2 * max_line_bytes;
    const size_t start = next_line_start(window.text(), window.is_last() || gives_up, 0);
    if (start != std::string_view::npos) return window.consume(start);
  }
}

/// Tells the rows of a text from its other lines, and offers them to the converter.
struct TextRows {
  /// Reads every row that starts before the offset `end`.
  void read_until(int64_t end) {
    while (window.offset() < end && !window.at_end()) {
      if (has_columns()) line += simple_rows.read(window, end);
      const int64_t offset = window.offset();
      if (offset >= end || window.at_end() || !next_record()) continue;
      check_text(record.text, record.line, options.encoding);
      if (take_block_heading()) continue;
      if (const auto reason = reason_to_skip()) {
        rows.skip(*reason);
        continue;
      }
      if (!has_right_width()) throw_wrong_width();
      at_line(record.line, [&] { converter.add(record, offset); });
    }
  }

  /// Passes those rows, only counting their lines.
  void skip_until(int64_t end) {
    while (window.offset() < end && !window.at_end()) {
      // Up to the next quote or heading, every line is a row.
      std::string_view plain = window.text().substr(0, end - window.offset());
      if (options.layout == Layout::blocks) plain = plain.substr(0, plain.find(':'));
      if (!dialect.is_json) plain = plain.substr(0, plain.find('"'));
      plain = plain.substr(0, plain.rfind('\n') + 1);
      line += count_line_ends(plain);
      window.consume(plain.size());
      // Lines that end in CR alone would make the search above start again for each one.
      while (plain.empty() && window.offset() < end && !window.at_end() && next_record()) {
        take_block_heading();
        if (!record.text.ends_with('\r')) break;
      }
    }
  }

  bool has_columns() const {
    return options.layout == Layout::triples || options.layout == Layout::blocks;
  }

  /// Splits the next row into `record` and consumes it, or else extends the window.
  bool next_record() {
    if (!(dialect.is_json
              ? split_json(window.text(), window.is_last(), keys, line, record)
              : split_record(window.text(), window.is_last(), dialect.separator, line, record))) {
      window.extend();
      return false;
    }
    window.consume(record.text.size());
    line += record.line_ends;
    return true;
  }

  bool take_block_heading() {
    if (options.layout != Layout::blocks || !record.is_block_heading()) return false;
    dialect.constants[0].value = record.block_item();
    return true;
  }

  std::optional<Skipped> reason_to_skip() const {
    if (dialect.is_json && !record.fields.empty()) return std::nullopt;
    // Files joined with `cat` have their headers among the rows.
    if (!dialect.header.empty() && std::ranges::equal(record.fields, dialect.header))
      return Skipped::header;
    if (is_comment()) return Skipped::comment;
    return record.is_decoration() ? std::optional(Skipped::blank) : std::nullopt;
  }

  /// A line with the mark is still a row if it fits the table, as `# 1 Hits,ann,4` may.
  bool is_comment() const {
    if (!record.has_comment_mark()) return false;
    if (!has_columns()) return record.is_plain_comment();
    const auto lacks_number = [&](size_t column) {
      return !is_number(dialect.cell(record, column));
    };
    if (!has_right_width() || record.filled() <= 1) return true;
    if (dialect.rating_column != no_column && lacks_number(dialect.rating_column)) return true;
    return record.is_plain_comment() &&
           (!dialect.starts_with_words || record.fields[0].size() <= 2 ||
            (dialect.has_numeric_users && lacks_number(dialect.user_column)));
  }

  bool has_right_width() const {
    return record.fields.size() >= dialect.least_fields && record.filled() <= dialect.most_fields;
  }

  [[noreturn]] void throw_wrong_width() const {
    std::string cure;
    if (record.fields.size() > dialect.most_fields)
      cure = "; a field that holds the separator needs quotes";
    if (options.layout == Layout::triples && options.columns.empty() && dialect.header.size() <= 2)
      cure += "; if each row lists one user's items, pass " + option("layout", "adjacency");
    fail_at(record.line, "{} in {}, but {} {}{}", counted(std::ssize(record.fields), "field"),
            shown(record.text.substr(0, record.text.find_last_not_of("\r\n") + 1)),
            dialect.header.empty() ? "other rows have" : "the header has", dialect.most_fields,
            cure);
  }

  /// It stands at the start of a row, on `line`.
  TextWindow& window;
  int64_t line;
  Dialect& dialect;
  const ReadOptions& options;
  ParsedRows& rows;
  Converter converter{dialect, options, rows};
  SimpleRows simple_rows{dialect, converter};
  JsonKeys keys = {};
  Record record = {};
};

}  // namespace

void read_text_part(std::unique_ptr<ByteSource> source, FilePart& part, const ReadOptions& options,
                    ParsedRows& rows) {
  source = decoded(std::move(source), options.encoding);
  // The middle of a block does not show its item.
  const bool can_seek = source->can_seek() && options.layout != Layout::blocks;
  const auto turns = turns_of(part);
  if (!can_seek && turns.none()) return;
  TextWindow window(std::move(source), 2 * options.grain_bytes);
  Dialect& dialect = part.dialect;
  detect_dialect(window, options, dialect);
  if (part.bytes.begin == 0)
    rows.skip(Skipped::title,
              dialect.data_line - (dialect.header.empty() || dialect.is_json ? 1 : 2));

  if (part.start != unset) {
    window.seek(part.start);
  } else if (can_seek && part.bytes.begin > dialect.data_offset) {
    seek_line(window, part.bytes.begin);
    part.start = window.offset();
  }
  TextRows text{window, part.start == unset ? dialect.data_line : 0, dialect, options, rows};
  for (const std::string& key : dialect.header)
    text.keys.columns.emplace(key, text.keys.columns.size());
  rows.place = uint64_t{part.file_index} << 32;
  while (can_seek && window.offset() < part.bytes.end && !window.at_end()) {
    text.read_until(std::min(part.bytes.end, window.offset() + 64 * options.grain_bytes));
    part.on_progress(std::min(window.offset(), part.bytes.end) - part.bytes.begin);
  }
  for (int64_t block = 0; !can_seek && !window.at_end(); ++block) {
    const int64_t end = (block + 1) * options.grain_bytes;
    if (turns[block % turns_in_round]) {
      text.read_until(end);
    } else {
      text.skip_until(end);
      rows.place = uint64_t{part.file_index} << 32 | (block + 1);
    }
  }
  part.on_progress(part.bytes.size());
  part.stop = window.offset();
  part.stop_line = text.line;
}

}  // namespace ratesynth::input
