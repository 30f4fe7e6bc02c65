#include "input/row_parser.hpp"

#include <algorithm>
#include <string_view>

#include "input/encoding.hpp"
#include "input/numbers.hpp"

namespace ratesynth::input {

RowParser::RowParser(TextWindow& window, int64_t line, const Dialect& dialect,
                     const ReadOptions& options, ParsedRows& rows)
    : window_(window),
      line_(line),
      dialect_(dialect),
      options_(options),
      rows_(rows),
      simple_rows_(dialect, plain_number(options.missing.value_or(""))),
      json_(dialect.header),
      reader_(dialect, options, rows) {}

void RowParser::read_until(int64_t end) {
  while (window_.offset() < end && !at_end()) {
    if (options_.layout == Layout::triples) {
      const auto [bytes, lines] = simple_rows_.read(window_.text(), end - window_.offset(), rows_);
      window_.consume(bytes);
      line_ += lines;
      if (window_.offset() >= end || at_end()) return;
    }
    const int64_t offset = window_.offset();
    if (!next_record()) continue;
    check_text(record_.text, record_.line, options_.encoding);
    if (is_row()) reader_.read(record_, offset);
  }
}

void RowParser::skip_until(int64_t end) {
  while (window_.offset() < end && !at_end()) {
    // Up to the next quote or heading, every line is a row.
    std::string_view plain = window_.text().substr(0, end - window_.offset());
    if (options_.layout == Layout::blocks) plain = plain.substr(0, plain.find(':'));
    if (!dialect_.is_json) plain = plain.substr(0, plain.find('"'));
    plain = plain.substr(0, plain.rfind('\n') + 1);
    if (!plain.empty()) {
      line_ += count_line_ends(plain);
      window_.consume(plain.size());
      continue;
    }
    // Lines that end in CR alone would make the search above start again for each one.
    while (window_.offset() < end && !at_end() && next_record()) {
      is_row();
      if (!record_.text.ends_with('\r')) break;
    }
  }
}

bool RowParser::next_record() {
  const std::string_view text = window_.text();
  if (!(dialect_.is_json
            ? json_.split(text, window_.is_last(), line_, record_)
            : split_record(text, window_.is_last(), dialect_.separator, line_, record_))) {
    window_.extend();
    return false;
  }
  window_.consume(record_.text.size());
  line_ += record_.line_ends;
  return true;
}

bool RowParser::is_row() {
  if (dialect_.is_json) return !record_.fields.empty();
  if (record_.is_decoration() || record_.is_plain_comment()) return false;
  if (options_.layout == Layout::blocks && record_.is_block_heading()) {
    reader_.start_block(record_);
    return false;
  }
  // Files joined with `cat` have their headers among the rows.
  return !std::ranges::equal(record_.fields, dialect_.header);
}

}  // namespace ratesynth::input
