#include "input/batch_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "input/encoding.hpp"
#include "input/line_error.hpp"
#include "input/numbers.hpp"

namespace ratesynth::input {
namespace {

constexpr uint32_t unsure_code = not_numeral;
constexpr double unsure_rating = std::numeric_limits<double>::quiet_NaN();
constexpr int64_t rows_at_once = 2048;

bool is_dictionary(const Column& column) {
  return column.texts != nullptr && !column.integers.empty();
}
bool is_marked_null(const Column& column, int64_t entry) {
  return !column.is_null.empty() && column.is_null[entry] != 0;
}

Range entries_of_rows(const Column& column, Range rows) {
  if (column.list_offsets.empty()) return rows;
  return {column.list_offsets[rows.begin], column.list_offsets[rows.end]};
}

std::string_view text_at(const Column& column, int64_t entry) {
  if (is_marked_null(column, entry)) return {};
  const int64_t index = is_dictionary(column) ? column.integers[entry] : entry;
  require(index < column.texts->size(), "a column points past the end of its dictionary");
  return index < 0 ? std::string_view() : (*column.texts)[index];
}

void spell_entry(const Column& column, int64_t entry, std::string& text) {
  if (is_marked_null(column, entry)) return;
  if (column.texts != nullptr) {
    text += text_at(column, entry);
  } else if (!column.reals.empty()) {
    const double real = column.reals[entry];
    // pandas keeps integers as reals when some are missing.
    if (real == std::floor(real) && std::abs(real) < 0x1p63) {
      text += fmt::format_int(static_cast<int64_t>(real)).c_str();
    } else if (!std::isnan(real)) {
      text += column.were_floats ? fmt::to_string(static_cast<float>(real)) : fmt::to_string(real);
    }
  } else if (column.unit_ns == 0) {
    const fmt::format_int digits(column.integers[entry]);
    text.append(digits.data(), digits.size());
  } else if (const int64_t time = time_from_count(column.integers[entry], column.unit_ns);
             time != no_time) {
    const int64_t seconds = whole_seconds(time);
    text += time_text(seconds);
    if (time % second_ns != 0) text += fmt::format(".{:09}", time - seconds * second_ns);
  } else if (column.integers[entry] != no_time) {
    // That one is NumPy's "not a time".
    text += "a far year";
  }
}

bool is_plain_id(std::string_view id) {
  return std::ssize(id) <= max_id_bytes && !is_not_available(id) &&
         std::ranges::all_of(id, [](signed char byte) { return byte >= ' '; });
}

/// Puts `mark` in place of the nulls, and says whether `values` now holds no mark.
template <class Value, class IsMark>
bool mark_nulls(const Column& column, Range entries, Buffer<Value>& values, Value mark,
                IsMark is_mark) {
  for (int64_t at = 0; at < entries.size() && !column.is_null.empty(); ++at) {
    if (column.is_null[entries.begin + at] != 0) values[at] = mark;
  }
  int marks = 0;
  for (const Value value : values) marks |= is_mark(value) ? 1 : 0;
  return marks == 0;
}

}  // namespace

void spell_row(std::span<const Column> batch, std::span<const size_t> columns, int64_t row,
               size_t width, Record& record) {
  record.fields.assign(width, {});
  record.unescaped.clear();
  for (size_t at = 0; at < columns.size(); ++at) {
    const Column& column = batch[at];
    std::string& cell = record.unescaped.emplace_front();
    if (column.list_offsets.empty()) {
      spell_entry(column, row, cell);
    } else {
      cell += '[';
      for (int64_t entry = column.list_offsets[row]; entry < column.list_offsets[row + 1];
           ++entry) {
        spell_entry(column, entry, cell);
        cell += entry_end;
      }
      cell += ']';
    }
    record.fields[columns[at]] = cell;
  }
}

BatchReader::BatchReader(const Dialect& dialect, const ReadOptions& options,
                         std::span<const size_t> columns, ParsedRows& rows)
    : dialect_(dialect),
      options_(options),
      columns_(columns),
      rows_(rows),
      reader_(dialect, options, rows),
      users_{rows.users},
      items_{rows.items} {}

void BatchReader::read(std::span<const Column> batch, int64_t first_row) {
  const int64_t count = batch[0].rows();
  const auto& offsets = batch[1].list_offsets;
  // Otherwise lists are written as text, or a basket's items share one time.
  const bool is_entry_by_entry = dialect_.has_lists != offsets.empty() &&
                                 std::ranges::all_of(batch.subspan(2), [&](const Column& column) {
                                   return std::ranges::equal(column.list_offsets, offsets);
                                 });
  for (int64_t row = 0; row < count; row += is_entry_by_entry ? rows_at_once : 1) {
    if (is_entry_by_entry) {
      read_rows(batch, {row, std::min(count, row + rows_at_once)}, first_row);
    } else {
      read_slowly(batch, row, first_row);
    }
  }
}

void BatchReader::read_rows(std::span<const Column> batch, Range rows, int64_t first_row) {
  const Column& items = batch[1];
  const Range entries = entries_of_rows(items, rows);
  const auto entries_of_row = [&](int64_t row) {
    const Range own = entries_of_rows(items, {row, row + 1});
    return Range{own.begin - entries.begin, own.end - entries.begin};
  };
  bool is_sure = code_ids(batch[0], rows, users_);
  if (dialect_.has_lists) {
    Buffer<uint32_t> repeated;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      repeated.resize(entries_of_row(row).end, users_.codes[row - rows.begin]);
    }
    users_.codes.swap(repeated);
  }
  is_sure &= code_ids(items, entries, items_);
  if (dialect_.rating_column != no_column) is_sure &= read_ratings(batch[2], entries);
  if (dialect_.time_column != no_column) is_sure &= read_times(batch.back(), entries);

  int64_t added = 0;
  for (int64_t row = rows.begin; row < rows.end && !is_sure; ++row) {
    const Range own = entries_of_row(row);
    for (int64_t at = own.begin; at < own.end; ++at) {
      if (users_.codes[at] != unsure_code && items_.codes[at] != unsure_code &&
          (ratings_.empty() || !std::isnan(ratings_[at])) &&
          (times_.empty() || times_[at] != no_time)) {
        continue;
      }
      add({added, own.begin});
      read_slowly(batch, row, first_row);
      added = own.end;
      break;
    }
  }
  add({added, entries.size()});
}

void BatchReader::read_slowly(std::span<const Column> batch, int64_t row, int64_t first_row) {
  spell_row(batch, columns_, row, dialect_.most_fields, record_);
  record_.line = first_row + row;
  for (const size_t column : columns_) {
    if (!is_utf8(record_.fields[column])) {
      throw LineError(record_.line, fmt::format("the column {} holds bytes that are not UTF-8",
                                                shown(dialect_.header[column])));
    }
  }
  reader_.read(record_, record_.line);
}

void BatchReader::add(Range entries) {
  if (entries.empty()) return;
  const int64_t first = entries.begin;
  rows_.add_all(std::span(users_.codes).subspan(first, entries.size()), &items_.codes[first],
                ratings_.empty() ? nullptr : &ratings_[first],
                times_.empty() ? nullptr : &times_[first]);
}

bool BatchReader::code_ids(const Column& column, Range entries, Ids& ids) {
  ids.codes.resize(entries.size());
  if (is_dictionary(column)) {
    ids.known.resize(column.texts->size(), unsure_code);
    for (int64_t at = 0; at < entries.size(); ++at) {
      const auto index = static_cast<size_t>(column.integers[entries.begin + at]);
      uint32_t code = index < ids.known.size() ? ids.known[index] : unsure_code;
      if (code == unsure_code) {
        const std::string_view id = text_at(column, entries.begin + at);
        if (is_plain_id(id)) code = ids.known[index] = ids.table.code_of(id);
      }
      ids.codes[at] = code;
    }
  } else if (column.integers.empty() || column.unit_ns != 0 ||
             !ids.table.code_integers(column.integers.subspan(entries.begin, entries.size()),
                                      ids.codes.data())) {
    code_spelled_ids(column, entries, ids);
  }
  return mark_nulls(column, entries, ids.codes, unsure_code,
                    [](uint32_t code) { return code == unsure_code; });
}

void BatchReader::code_spelled_ids(const Column& column, Range entries, Ids& ids) {
  id_text_.clear();
  id_ends_.assign(1, ~0U);
  std::vector<int64_t> doubtful;
  for (int64_t entry = entries.begin; entry < entries.end; ++entry) {
    require(column.reals.empty() ||
                !(std::abs(column.reals[entry]) > (column.were_floats ? 0x1p24 : 0x1p53)),
            "ids are stored as floating-point numbers too large to be exact; store them as "
            "integers or text");
    const size_t begin = id_text_.size();
    spell_entry(column, entry, id_text_);
    if (!is_plain_id(std::string_view(id_text_).substr(begin))) {
      doubtful.push_back(entry - entries.begin);
      id_text_.resize(begin);
      id_text_ += '0';
    }
    id_ends_.push_back(narrowed(std::ssize(id_text_), "bytes of ids in a few rows"));
    id_text_ += ' ';
  }
  id_text_.append(sizeof(uint64_t), ' ');
  const FieldColumn fields{id_text_.data(), id_ends_.data() + 1, 1, ids.codes.size()};
  if (!ids.table.code_numerals(fields, ids.codes.data()))
    ids.table.code_texts(fields, ids.codes.data());
  for (const int64_t at : doubtful) ids.codes[at] = unsure_code;
}

bool BatchReader::read_ratings(const Column& column, Range entries) {
  ratings_.resize(entries.size());
  if (column.texts != nullptr) {
    for (int64_t at = 0; at < entries.size(); ++at) {
      const auto number = plain_number(text_at(column, entries.begin + at));
      ratings_[at] = dialect_.trusts_points() ? number.value_or(unsure_rating) : unsure_rating;
    }
  } else if (column.unit_ns != 0) {
    std::ranges::fill(ratings_, unsure_rating);
  } else if (column.reals.empty()) {
    std::ranges::copy(column.integers.subspan(entries.begin, entries.size()), ratings_.begin());
  } else {
    for (int64_t at = 0; at < entries.size(); ++at) {
      const double real = column.reals[entries.begin + at];
      ratings_[at] = std::abs(real) <= std::numeric_limits<float>::max() ? real : unsure_rating;
    }
  }
  const auto as_stored = [&](double number) {
    return column.were_floats ? static_cast<float>(number) : number;
  };
  if (const auto missing = plain_number(options_.missing.value_or(""))) {
    std::ranges::replace(ratings_, as_stored(*missing), unsure_rating);
  }
  if (options_.threshold && as_stored(*options_.threshold) != *options_.threshold) {
    std::ranges::replace(ratings_, as_stored(*options_.threshold), *options_.threshold);
  }
  return mark_nulls(column, entries, ratings_, unsure_rating,
                    [](double rating) { return std::isnan(rating); });
}

bool BatchReader::read_times(const Column& column, Range entries) {
  const TimeFormat& format = dialect_.time_format;
  times_.resize(entries.size());
  for (int64_t entry = entries.begin; entry < entries.end; ++entry) {
    times_[entry - entries.begin] = column.texts != nullptr ? format.read(text_at(column, entry))
                                    : !column.reals.empty() ? format.read(column.reals[entry])
                                    : column.unit_ns == 0
                                        ? format.read(column.integers[entry])
                                        : time_from_count(column.integers[entry], column.unit_ns);
  }
  return mark_nulls(column, entries, times_, no_time, [](int64_t time) { return time == no_time; });
}

}  // namespace ratesynth::input
