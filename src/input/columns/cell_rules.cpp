// The converter's rules, which it applies a row at a time.

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "input/columns/converter.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::input {
namespace {

void check_id(std::string_view id) {
  if (id.find('\0') != id.npos) fail("the id {} holds a zero byte", shown(id));
  if (id.find(entry_end) != id.npos && within_brackets(id))
    fail("a list stands where the first rows have one id");
  if (std::ssize(id) <= max_id_bytes) return;
  fail("the id {} has {} bytes, and the limit is {}", shown(id), with_commas(std::ssize(id)),
       with_commas(max_id_bytes));
}

}  // namespace

bool is_plain_id(std::string_view id) {
  const auto is_printed = [](unsigned char byte) { return byte >= ' '; };
  // The cells of a rule under a header, and a block's heading, are no ids at all.
  return std::ssize(id) <= max_id_bytes && !is_not_available(id) &&
         trimmed(id).size() == id.size() && std::ranges::all_of(id, is_printed) && is_utf8(id) &&
         without_zero_fraction(id).size() == id.size() &&
         id.find_first_not_of("-=+:|,;") != id.npos && !id.ends_with(':');
}

void Converter::add(const Record& record, int64_t offset) {
  items_.codes.clear();
  ratings_.clear();
  times_.clear();
  std::optional<uint32_t> user;
  if (users_.column != no_column && !(user = code_of(dialect_.cell(record, users_.column), users_)))
    return;
  if (options_.layout == Layout::matrix) {
    add_matrix_cells(record);
  } else if (dialect_.has_lists || options_.layout == Layout::adjacency) {
    add_lists(record);
  } else if (add_pair(dialect_.cell(record, items_.column),
                      dialect_.cell(record, dialect_.rating_column),
                      dialect_.cell(record, dialect_.time_column))) {
    for (size_t place = 0; place < kept_.size(); ++place)
      add_kept(place, dialect_.cell(record, dialect_.kept_columns[place]));
  }
  users_.codes.assign(items_.codes.size(), user ? *user : code_of_unnamed_user(offset));
  store();
}

void Converter::add_lists(const Record& record) {
  const Texts items = options_.layout == Layout::adjacency
                          ? adjacent_items(record, dialect_)
                          : list_entries(dialect_.cell(record, items_.column), dialect_.list_mark);
  if (items.empty()) return rows_.skip(Skipped::empty_list);
  if (std::ranges::count(items, "...") > 0)
    fail("'...' stands for entries that were lost when the list was printed");
  const auto values_in = [&](size_t column, std::string_view noun) {
    const std::string_view cell = dialect_.cell(record, column);
    Texts values = list_values(cell);
    // A basket has one time for all its items, and may have one category of several words.
    const bool is_shared =
        column != dialect_.rating_column && !within_brackets(cell) &&
        (values.size() == 1 || (dialect_.keeps(column) && !has_digit(cell) &&
                                list_mark_of({cell}) == any_mark && values.size() != items.size()));
    if (is_shared || cell.empty() || column >= dialect_.most_fields)
      return Texts(items.size(), cell);
    if (values.size() == items.size()) return values;
    fail("the lists hold {} and {}", counted(std::ssize(items), "item"),
         counted(std::ssize(values), noun));
  };
  const Texts ratings = values_in(dialect_.rating_column, "rating");
  const Texts times = values_in(dialect_.time_column, "time");
  std::vector<Texts> kept;
  for (const size_t column : dialect_.kept_columns) kept.push_back(values_in(column, "value"));
  for (size_t at = 0; at < items.size(); ++at) {
    if (!add_pair(items[at], ratings[at], times[at])) continue;
    for (size_t place = 0; place < kept.size(); ++place) add_kept(place, kept[place][at]);
  }
}

void Converter::add_kept(size_t place, std::string_view cell) {
  cell = trimmed(cell);
  // Every rank holds the distinct cells, so a log's measurements lose their last digits.
  constexpr size_t most_decimals = 6;
  std::string rounded;
  if (const size_t point = cell.find('.');
      point != cell.npos && cell.size() > point + 1 + most_decimals && !options_.is_table() &&
      dialect_.kept[place].kind != Kind::category) {
    if (const auto number = plain_number(cell)) cell = rounded = fmt::format("{:.6e}", *number);
  }
  if (cell.find('\0') != cell.npos) fail("the cell {} holds a zero byte", shown(cell));
  // No id is empty, and SQL writes this for a null.
  kept_[place].push_back(rows_.kept_cells[place].code_of(cell.empty() ? "\\N" : cell));
}

bool Converter::add_pair(std::string_view item, std::string_view rating, std::string_view time) {
  const auto code = code_of(item, items_);
  if (!code) return false;
  const auto skip = [&](Skipped reason) {
    rows_.skip(reason);
    return false;
  };
  std::optional<double> value;
  if (dialect_.rating_column != no_column && !(value = rating_in(rating, dialect_.rating_column)))
    return skip(Skipped::unrated);
  const bool has_time = dialect_.time_column != no_column;
  const int64_t ns = has_time ? dialect_.time_format.read(time) : 0;
  if (ns == no_time && is_not_available(time)) {
    if (options_.skip_missing_times) return skip(Skipped::missing_time);
    fail("the time in {} is missing; {} leaves out such rows",
         dialect_.words_for(dialect_.time_column), option("skip_missing_times"));
  }
  if (ns == no_time) {
    fail(
        "cannot read {} as a time in {}, before the year 2262; give the format, as in {} or {}, or "
        "another {}",
        shown(time), dialect_.time_format.name(), option("time_format", "'%d/%m/%y %H:%M'"),
        option("time_format", "milliseconds"), option("time_column"));
  }
  items_.codes.push_back(*code);
  if (value) ratings_.push_back(*value);
  if (has_time) times_.push_back(ns);
  return true;
}

void Converter::add_matrix_cells(const Record& record) {
  rated_cells_.clear();
  for (size_t item = 0, column = items_.column; column < dialect_.most_fields; ++item, ++column) {
    if (item == items_.dictionary_codes.size()) {
      const std::string id =
          dialect_.header.empty() ? std::to_string(item + 1) : dialect_.header[column];
      at_line(dialect_.data_line - 1, [&] { check_id(id); });
      items_.dictionary_codes.push_back(rows_.items.code_of(id));
    }
    const auto rating = rating_in(record.fields[column], column);
    if (!rating) {
      rows_.skip(Skipped::unrated);
      continue;
    }
    rated_cells_.emplace_back(item, *rating);
    items_.codes.push_back(items_.dictionary_codes[item]);
    ratings_.push_back(*rating);
  }
}

/// Naming users by their ratings makes the order of the rows irrelevant. The place in the file
/// only keeps apart users who are alike.
uint32_t Converter::code_of_unnamed_user(int64_t offset) {
  const uint64_t hash = XXH3_64bits(rated_cells_.data(), std::span(rated_cells_).size_bytes());
  return rows_.users.code_of(fmt::format("{:016x}{:08x}{:012x}", hash, rows_.place >> 32, offset));
}

std::optional<uint32_t> Converter::code_of(std::string_view id, Ids& ids) {
  check_id(id);
  if (!is_not_available(id))
    return ids.table.code_of(ids.are_numbers ? without_zero_fraction(id) : id);
  if (options_.skip_missing_ids) {
    rows_.skip(Skipped::missing_id);
    return std::nullopt;
  }
  // Among words, NA may be somebody's name.
  if (!ids.are_numbers && !id.empty() && id != "\\N") {
    ++rows_.summary.null_like_ids;
    return ids.table.code_of(id);
  }
  fail("the {} id in {} is {}; {} leaves out such rows", ids.role, dialect_.words_for(ids.column),
       id.empty() ? "empty" : "missing: " + shown(id), option("skip_missing_ids"));
}

std::optional<double> Converter::rating_in(std::string_view cell, size_t column) const {
  const bool is_matrix = options_.layout == Layout::matrix;
  if (cell == options_.missing || (is_matrix && cell.empty())) return std::nullopt;
  std::optional<double> number = dialect_.trusts_points() ? plain_number(cell) : std::nullopt;
  if (!number) {
    const Readings readings = readings_of(cell);
    if (readings.disagree() && !dialect_.decimal_mark) {
      fail("the rating {} could be {} or {}; pass {} or {}", shown(cell),
           readings.with_point.value_or(0), readings.with_comma.value_or(0),
           option("decimal", "point"), option("decimal", "comma"));
    }
    number = readings.disagree() && dialect_.decimal_mark == ',' ? readings.with_comma
                                                                 : readings.either();
  }
  if (!number) number = truth_value(cell);
  if (number) return number == missing_rating_ ? std::nullopt : number;

  std::string cure = is_matrix ? "see " + option("missing") + " and " + option("skip_columns")
                               : "if this is not the rating column, see " + option("columns");
  if (is_not_available(cell)) {
    if (is_matrix || (options_.missing && is_not_available(*options_.missing))) return std::nullopt;
    cure = "pass " + option("missing", "NA") + " to leave out rows with no rating";
  }
  if (options_.layout == Layout::triples && dialect_.header.empty() && options_.columns.empty())
    cure += "; if each row is a user, see " + option("layout");
  fail("the rating {} in {} is not a finite number; {}", shown(cell), dialect_.words_for(column),
       cure);
}

}  // namespace ratesynth::input
