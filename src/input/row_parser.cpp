#include "input/row_parser.hpp"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "input/encoding.hpp"
#include "input/line_error.hpp"
#include "input/numbers.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::input {
namespace {

void check_id_length(std::string_view id, int64_t line) {
  if (std::ssize(id) <= max_id_bytes) return;
  throw LineError(line, fmt::format("the id {} has {} bytes, and the limit is {}", shown(id),
                                    with_commas(std::ssize(id)), with_commas(max_id_bytes)));
}

}  // namespace

RowParser::RowParser(TextWindow& window, int64_t line, const Dialect& dialect,
                     const ReadOptions& options, size_t file_index, ParsedRows& rows)
    : window_(window),
      line_(line),
      dialect_(dialect),
      options_(options),
      file_index_(file_index),
      rows_(rows),
      missing_number_(plain_number(options.missing.value_or(""))),
      simple_rows_(dialect, missing_number_) {
  if (options.layout != Layout::matrix) return;
  for (size_t column = dialect.item_column; column < dialect.most_fields; ++column) {
    const std::string id = dialect.header.empty() ? std::to_string(column - dialect.item_column + 1)
                                                  : dialect.header[column];
    check_id_length(id, dialect.data_line - 1);
    column_items_.push_back(rows.items.code_of(id));
  }
}

void RowParser::read_until(int64_t end) {
  while (window_.offset() < end && !at_end()) {
    if (options_.layout == Layout::triples) {
      const auto [bytes, lines] = simple_rows_.read(window_.text(), end - window_.offset(), rows_);
      window_.consume(bytes);
      line_ += lines;
      if (window_.offset() >= end || at_end()) return;
    }
    if (!next_record()) continue;
    check_text(record_.text, record_.line, options_.encoding);
    if (record_.filled() == 0 || record_.is_plain_comment() || repeats_header()) continue;
    switch (options_.layout) {
      case Layout::triples:
        take_triple();
        break;
      case Layout::adjacency:
        take_adjacency_row();
        break;
      case Layout::matrix:
        take_matrix_row();
        break;
    }
  }
}

void RowParser::skip_until(int64_t end) {
  while (window_.offset() < end && !at_end()) {
    // Up to the next quote, every line is a row.
    std::string_view plain = window_.text().substr(0, end - window_.offset());
    plain = plain.substr(0, plain.find('"'));
    plain = plain.substr(0, plain.rfind('\n') + 1);
    if (!plain.empty()) {
      line_ += count_line_ends(plain);
      window_.consume(plain.size());
      continue;
    }
    // Lines that end in CR alone would make the search above start again for each one.
    while (window_.offset() < end && !at_end() && next_record() && record_.text.ends_with('\r')) {
    }
  }
}

bool RowParser::next_record() {
  if (!split_record(window_.text(), window_.is_last(), dialect_.separator, line_, record_)) {
    window_.extend();
    return false;
  }
  record_offset_ = window_.offset();
  window_.consume(record_.text.size());
  line_ += record_.line_ends;
  return true;
}

void RowParser::take_triple() {
  if (!has_right_width()) {
    if (record_.has_comment_mark()) return;
    throw_wrong_width();
  }
  const bool has_rating = dialect_.rating_column != no_column;
  if (record_.has_comment_mark() &&
      (record_.filled() == 1 ||
       (has_rating && !is_number(record_.fields[dialect_.rating_column])))) {
    return;
  }
  const std::string_view user = id_in(dialect_.user_column, "user");
  const std::string_view item = id_in(dialect_.item_column, "item");
  const auto rating = has_rating ? rating_in(dialect_.rating_column) : std::nullopt;
  if (has_rating && !rating) {
    ++rows_.unrated;
    return;
  }
  const int64_t time =
      dialect_.time_column == no_column ? 0 : time_in(record_.fields[dialect_.time_column]);
  rows_.add(rows_.users.code_of(user), rows_.items.code_of(item), rating, time);
}

void RowParser::take_adjacency_row() {
  const uint32_t user = rows_.users.code_of(id_in(0, "user"));
  std::vector<std::string_view> listed;
  if (dialect_.has_item_lists && record_.filled() == 2)
    listed = list_entries(std::exchange(record_.fields[1], {}));
  for (const auto items : {std::span(listed), std::span(record_.fields).subspan(1)}) {
    for (const std::string_view item : items) {
      check_id_length(item, record_.line);
      if (!item.empty()) rows_.add(user, rows_.items.code_of(item));
    }
  }
}

void RowParser::take_matrix_row() {
  if (!has_right_width()) throw_wrong_width();
  rated_cells_.clear();
  for (size_t item = 0; item < column_items_.size(); ++item) {
    const auto rating = rating_in(dialect_.item_column + item);
    if (rating) rated_cells_.emplace_back(item, *rating);
  }
  rows_.unrated += std::ssize(column_items_) - std::ssize(rated_cells_);

  uint32_t user = 0;
  if (dialect_.user_column != no_column) {
    user = rows_.users.code_of(id_in(dialect_.user_column, "user"));
  } else {
    // Naming users by their ratings makes the order of the rows irrelevant. The place in the file
    // only keeps apart users who are alike.
    const auto cells = std::as_bytes(std::span(rated_cells_));
    user = rows_.users.code_of(fmt::format("{:016x}{:08x}{:012x}",
                                           XXH3_64bits(cells.data(), cells.size()), file_index_,
                                           record_offset_));
  }
  for (const auto& [item, rating] : rated_cells_) rows_.add(user, column_items_[item], rating);
}

bool RowParser::has_right_width() const {
  return record_.fields.size() >= dialect_.least_fields && record_.filled() <= dialect_.most_fields;
}

void RowParser::throw_wrong_width() const {
  const size_t count = record_.fields.size();
  std::string cause = fmt::format(
      "{} in {}, but {} {}", counted(static_cast<int64_t>(count), "field"),
      shown(record_.text.substr(0, record_.text.find_last_not_of("\r\n") + 1)),
      dialect_.header.empty() ? "other rows have" : "the header has", dialect_.most_fields);
  if (count > dialect_.most_fields) cause += "; a field that holds the separator needs quotes";
  if (options_.layout == Layout::triples && options_.columns.empty() &&
      dialect_.header.size() <= 2) {
    cause += "; if each row lists one user's items, pass " + option("layout", "adjacency");
  }
  throw LineError(record_.line, cause);
}

/// Files joined with `cat` have their headers among the rows.
bool RowParser::repeats_header() const {
  return !dialect_.header.empty() && std::ranges::equal(record_.fields, dialect_.header);
}

std::string_view RowParser::id_in(size_t column, std::string_view role) const {
  const std::string_view id = record_.fields[column];
  if (id.empty()) {
    throw LineError(record_.line, fmt::format("the {} id in column {} is empty", role, column + 1));
  }
  check_id_length(id, record_.line);
  return id;
}

int64_t RowParser::time_in(std::string_view cell) const {
  const int64_t time = dialect_.time_format.read(cell);
  if (time == no_time) throw LineError(record_.line, dialect_.time_format.complaint(cell));
  return time;
}

std::optional<double> RowParser::number_in(std::string_view cell) const {
  if (dialect_.trusts_points()) {
    if (const auto number = plain_number(cell)) return number;
  }
  const auto [with_point, with_comma] = readings_of(cell);
  if (!with_point || !with_comma || with_point == with_comma) {
    return with_point ? with_point : with_comma;
  }
  if (dialect_.decimal_mark) return dialect_.decimal_mark == '.' ? with_point : with_comma;
  throw LineError(
      record_.line,
      fmt::format("the rating {} could be {} or {}; pass {} or {}", shown(cell), *with_point,
                  *with_comma, option("decimal", "point"), option("decimal", "comma")));
}

std::optional<double> RowParser::rating_in(size_t column) const {
  const std::string_view cell = record_.fields[column];
  const bool is_matrix = options_.layout == Layout::matrix;
  if (cell == options_.missing || (is_matrix && cell.empty())) return std::nullopt;
  if (const auto number = number_in(cell)) return number == missing_number_ ? std::nullopt : number;

  std::string cure = is_matrix ? "see " + option("missing") + " and " + option("skip_columns")
                               : "if this is not the rating column, see " + option("columns");
  if (is_not_available(cell)) {
    if (is_matrix || (options_.missing && is_not_available(*options_.missing))) return std::nullopt;
    cure = "pass " + option("missing", "NA") + " to leave out rows with no rating";
  }
  const bool may_be_other_layout =
      !is_matrix && dialect_.header.empty() && options_.columns.empty();
  if (may_be_other_layout) cure += "; if each row is a user, see " + option("layout");
  throw LineError(record_.line, fmt::format("the rating {} in column {} is not a finite number; {}",
                                            shown(cell), column + 1, cure));
}

}  // namespace ratesynth::input
