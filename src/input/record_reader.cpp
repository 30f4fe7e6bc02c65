#include "input/record_reader.hpp"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <span>

#include "input/line_error.hpp"
#include "input/lists.hpp"
#include "input/numbers.hpp"
#include "input/sample.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::input {
namespace {

void check_id(std::string_view id, int64_t line) {
  if (id.find('\0') != id.npos)
    throw LineError(line, fmt::format("the id {} holds a zero byte", shown(id)));
  if (id.find(entry_end) != id.npos && is_bracketed(id)) {
    throw LineError(line, "a list stands where the first rows have one id");
  }
  if (std::ssize(id) <= max_id_bytes) return;
  throw LineError(line, fmt::format("the id {} has {} bytes, and the limit is {}", shown(id),
                                    with_commas(std::ssize(id)), with_commas(max_id_bytes)));
}

}  // namespace

RecordReader::RecordReader(const Dialect& dialect, const ReadOptions& options, ParsedRows& rows)
    : dialect_(dialect),
      options_(options),
      rows_(rows),
      missing_number_(plain_number(options.missing.value_or(""))) {
  if (options.layout != Layout::matrix) return;
  for (size_t column = dialect.item_column; column < dialect.most_fields; ++column) {
    const std::string id = dialect.header.empty() ? std::to_string(column - dialect.item_column + 1)
                                                  : dialect.header[column];
    check_id(id, dialect.data_line - 1);
    column_items_.push_back(rows.items.code_of(id));
  }
}

void RecordReader::read(const Record& record, int64_t offset) {
  record_ = &record;
  if (options_.layout == Layout::adjacency) return take_adjacency_row();
  if (options_.layout == Layout::matrix) return take_matrix_row(offset);
  take_triple();
}

void RecordReader::start_block(const Record& heading) {
  block_item_ = trimmed(heading.fields[0].substr(0, heading.fields[0].size() - 1));
}

void RecordReader::take_triple() {
  if (!has_right_width()) {
    if (record_->has_comment_mark()) return;
    throw_wrong_width();
  }
  if (record_->has_comment_mark() &&
      (record_->filled() == 1 ||
       (dialect_.rating_column != no_column && !is_number(cell(dialect_.rating_column))))) {
    return;
  }
  const auto user = user_code();
  if (!user) return;
  if (dialect_.has_lists) return take_lists(*user);
  take_pair(*user, options_.layout == Layout::blocks ? block_item_ : cell(dialect_.item_column),
            cell(dialect_.rating_column), cell(dialect_.time_column));
}

void RecordReader::take_lists(uint32_t user) {
  const auto items = list_entries(cell(dialect_.item_column), dialect_.list_mark);
  if (std::ranges::count(items, "...") > 0) {
    throw LineError(record_->line,
                    "'...' stands for entries that were lost when the list was printed");
  }
  const auto values_in = [&](size_t column, std::string_view noun) {
    auto values = list_values(cell(column));
    // A basket has one time for all its items.
    if (column == no_column ||
        (column == dialect_.time_column && values.size() == 1 && !is_bracketed(cell(column)))) {
      values.assign(items.size(), cell(column));
    }
    if (values.size() == items.size() || items.empty()) return values;
    throw LineError(record_->line,
                    fmt::format("the lists hold {} and {}", counted(std::ssize(items), "item"),
                                counted(std::ssize(values), noun)));
  };
  const auto ratings = values_in(dialect_.rating_column, "rating");
  const auto times = values_in(dialect_.time_column, "time");
  for (size_t at = 0; at < items.size(); ++at) take_pair(user, items[at], ratings[at], times[at]);
}

void RecordReader::take_pair(uint32_t user, std::string_view item, std::string_view rating,
                             std::string_view time) {
  const auto code = item_code(item);
  if (!code) return;
  std::optional<double> value;
  if (dialect_.rating_column != no_column && !(value = rating_in(rating, dialect_.rating_column))) {
    ++rows_.unrated;
    return;
  }
  const int64_t moment = dialect_.time_column == no_column ? 0 : dialect_.time_format.read(time);
  if (moment == no_time) throw LineError(record_->line, dialect_.time_format.complaint(time));
  rows_.add(user, *code, value, moment);
}

void RecordReader::take_adjacency_row() {
  const auto user = user_code();
  if (!user) return;
  for (const std::string_view item : adjacent_items(*record_, dialect_))
    take_pair(*user, item, {}, {});
}

void RecordReader::take_matrix_row(int64_t offset) {
  if (!has_right_width()) throw_wrong_width();
  rated_cells_.clear();
  for (size_t item = 0; item < column_items_.size(); ++item) {
    const size_t column = dialect_.item_column + item;
    if (const auto rating = rating_in(cell(column), column))
      rated_cells_.emplace_back(item, *rating);
  }
  rows_.unrated += std::ssize(column_items_) - std::ssize(rated_cells_);

  // Naming users by their ratings makes the order of the rows irrelevant. The place in the file
  // only keeps apart users who are alike.
  const auto cells = std::as_bytes(std::span(rated_cells_));
  const auto user = dialect_.user_column != no_column
                        ? user_code()
                        : rows_.users.code_of(fmt::format("{:016x}{:08x}{:012x}",
                                                          XXH3_64bits(cells.data(), cells.size()),
                                                          rows_.place.file, offset));
  if (!user) return;
  for (const auto& [item, rating] : rated_cells_) rows_.add(*user, column_items_[item], rating);
}

bool RecordReader::has_right_width() const {
  return record_->fields.size() >= dialect_.least_fields &&
         record_->filled() <= dialect_.most_fields;
}

void RecordReader::throw_wrong_width() const {
  const size_t count = record_->fields.size();
  std::string cause = fmt::format(
      "{} in {}, but {} {}", counted(static_cast<int64_t>(count), "field"),
      shown(record_->text.substr(0, record_->text.find_last_not_of("\r\n") + 1)),
      dialect_.header.empty() ? "other rows have" : "the header has", dialect_.most_fields);
  if (count > dialect_.most_fields) cause += "; a field that holds the separator needs quotes";
  if (options_.layout == Layout::triples && options_.columns.empty() &&
      dialect_.header.size() <= 2) {
    cause += "; if each row lists one user's items, pass " + option("layout", "adjacency");
  }
  throw LineError(record_->line, cause);
}

std::string_view RecordReader::cell(size_t column) const {
  return column == no_column ? std::string_view() : record_->fields[column];
}

std::optional<uint32_t> RecordReader::user_code() {
  const std::string_view id = cell(dialect_.user_column);
  if (!is_present(id, "user", dialect_.has_numeric_users)) return std::nullopt;
  return rows_.users.code_of(id);
}

std::optional<uint32_t> RecordReader::item_code(std::string_view id) {
  if (!is_present(id, "item", dialect_.has_numeric_items)) return std::nullopt;
  return rows_.items.code_of(id);
}

bool RecordReader::is_present(std::string_view id, std::string_view role, bool among_numbers) {
  check_id(id, record_->line);
  if (!is_not_available(id)) return true;
  if (options_.skip_missing_ids) {
    ++rows_.missing_ids;
    return false;
  }
  // Among words, NA may be somebody's name.
  if (!among_numbers && !id.empty() && id != "\\N") {
    ++rows_.null_like_ids;
    return true;
  }
  throw LineError(record_->line, fmt::format("the {} id is {}; {} leaves out such rows", role,
                                             id.empty() ? "empty" : "missing: " + shown(id),
                                             option("skip_missing_ids")));
}

std::optional<double> RecordReader::number_in(std::string_view cell) const {
  if (dialect_.trusts_points()) {
    if (const auto number = plain_number(cell)) return number;
  }
  const auto [with_point, with_comma] = readings_of(cell);
  if (!with_point || !with_comma || with_point == with_comma) {
    return with_point ? with_point : with_comma;
  }
  if (dialect_.decimal_mark) return dialect_.decimal_mark == '.' ? with_point : with_comma;
  throw LineError(
      record_->line,
      fmt::format("the rating {} could be {} or {}; pass {} or {}", shown(cell), *with_point,
                  *with_comma, option("decimal", "point"), option("decimal", "comma")));
}

std::optional<double> RecordReader::rating_in(std::string_view cell, size_t column) const {
  const bool is_matrix = options_.layout == Layout::matrix;
  if (cell == options_.missing || (is_matrix && cell.empty())) return std::nullopt;
  auto number = number_in(cell);
  if (!number) number = truth_value(cell);
  if (number) return number == missing_number_ ? std::nullopt : number;

  std::string cure = is_matrix ? "see " + option("missing") + " and " + option("skip_columns")
                               : "if this is not the rating column, see " + option("columns");
  if (is_not_available(cell)) {
    if (is_matrix || (options_.missing && is_not_available(*options_.missing))) return std::nullopt;
    cure = "pass " + option("missing", "NA") + " to leave out rows with no rating";
  }
  const bool may_be_other_layout =
      options_.layout == Layout::triples && dialect_.header.empty() && options_.columns.empty();
  if (may_be_other_layout) cure += "; if each row is a user, see " + option("layout");
  throw LineError(record_->line,
                  fmt::format("the rating {} in column {} is not a finite number; {}", shown(cell),
                              column + 1, cure));
}

}  // namespace ratesynth::input
