// The converter's work on batches.

#include "input/columns/converter.hpp"

#include <cmath>

namespace ratesynth::input {
namespace {

bool is_dictionary(const Column& column) {
  return column.texts != nullptr && !column.integers.empty();
}

/// Cuts `entries` short at the first that fails `test`, which takes positions from 0.
template <class Test>
void keep_while(Range& entries, Test test) {
  const int64_t count = entries.size();
  int64_t at = 0;
  while (at < count && test(at)) ++at;
  entries.end = entries.begin + at;
}

/// The column if it is typed, with `entries` cut short at its first null.
const Column* typed_until_null(std::span<const Cells> batch, size_t column, Range& entries) {
  const Column* typed = column < batch.size() ? batch[column].typed : nullptr;
  if (typed != nullptr && !typed->is_null.empty())
    keep_while(entries, [&](int64_t at) { return typed->is_null[entries.begin + at] == 0; });
  return typed;
}

/// NaN when unsure.
double longer_rating(Field cell, bool trusts_points) {
  if (cell.size == 3 && (cell.data[1] == '.' || cell.data[1] == ',')) {
    const unsigned units = cell.data[0] - '0';
    const unsigned tenths = cell.data[2] - '0';
    // The division rounds as parsing the text would.
    if (units < 10 && tenths < 10) return (10 * units + tenths) / 10.0;
  }
  if (const uint32_t whole = numeral_value(cell); whole != not_numeral) return whole;
  return trusts_points ? plain_number(cell.view()).value_or(NAN) : NAN;
}

}  // namespace

void spell_entry(const Column& column, int64_t entry, std::string& text) {
  if (!column.is_null.empty() && column.is_null[entry] != 0) return;
  if (column.texts != nullptr) {
    const int64_t index = is_dictionary(column) ? column.integers[entry] : entry;
    require(index < column.texts->size(), "a column points past the end of its dictionary");
    if (index >= 0) text += (*column.texts)[index];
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

Converter::Converter(const Dialect& dialect, const ReadOptions& options, ParsedRows& rows)
    : dialect_(dialect),
      options_(options),
      rows_(rows),
      missing_rating_(plain_number(options.missing.value_or("")).value_or(NAN)),
      users_{rows.users, "user", dialect.user_column, dialect.has_numeric_users},
      items_{rows.items, "item", dialect.item_column, dialect.has_numeric_items},
      kept_(dialect.kept.size()) {
  rows.keep(dialect.kept);
  rows.trusts_points &= dialect.trusts_points();
}

int64_t Converter::add_plain(std::span<const Cells> batch, Range rows) {
  std::span<const int64_t> offsets;
  if (dialect_.has_lists)
    offsets = batch[items_.column].typed->list_offsets.subspan(rows.begin, rows.size() + 1);
  Range entries = offsets.empty() ? rows : Range{offsets.front(), offsets.back()};
  if (dialect_.rating_column != no_column) read_ratings(batch, entries);
  if (dialect_.time_column != no_column) read_times(batch, entries);
  code_ids(batch, items_, entries);
  rows.end = entries.end;
  if (!offsets.empty())
    rows.end = rows.begin + (std::ranges::upper_bound(offsets, entries.end) - offsets.begin()) - 1;
  code_ids(batch, users_, rows);
  users_.codes.resize(rows.size());
  read_kept(batch, entries);
  if (!offsets.empty()) {
    Buffer<uint32_t> repeated;
    for (int64_t row = 0; row < rows.size(); ++row) {
      repeated.resize(offsets[row + 1] - offsets[0], users_.codes[row]);
      if (offsets[row + 1] == offsets[row]) rows_.skip(Skipped::empty_list);
    }
    users_.codes.swap(repeated);
  }
  store();
  return rows.size();
}

void Converter::store() {
  if (!kept_.empty() && dialect_.time_column == no_column) times_.assign(users_.codes.size(), 0);
  rows_.add(users_.codes, items_.codes.data(), ratings_.empty() ? nullptr : ratings_.data(), times_,
            kept_);
  for (Buffer<int64_t>& codes : kept_) codes.clear();
}

void Converter::read_kept(std::span<const Cells> batch, Range entries) {
  for (size_t place = 0; place < kept_.size(); ++place) {
    const FieldColumn fields = fields_of(batch, dialect_.kept_columns[place], entries);
    for (int64_t at = 0; at < entries.size(); ++at) add_kept(place, fields[at].view());
  }
}

FieldColumn Converter::fields_of(std::span<const Cells> batch, size_t column, Range entries) {
  if (column < batch.size() && batch[column].typed != nullptr)
    return fields_of(*batch[column].typed, entries);
  FieldColumn fields;
  if (column < batch.size()) {
    fields = batch[column].fields;
  } else {
    // With no stride, every row has the same field.
    field_text_ = dialect_.cell({}, column);
    field_ends_ = {0, static_cast<uint32_t>(field_text_.size())};
    fields = {field_text_.append(sizeof(uint64_t), ' ').data(), &field_ends_[1], 0};
  }
  fields.count = entries.size();
  return fields;
}

FieldColumn Converter::fields_of(const Column& column, Range entries) {
  field_text_.clear();
  field_ends_.assign(entries.size() + 1, 0);
  if (column.texts != nullptr && !is_dictionary(column)) {
    const int64_t* offsets = column.texts->offsets.data() + entries.begin;
    field_text_.append(column.texts->bytes.data() + offsets[0],
                       offsets[entries.size()] - offsets[0]);
    for (size_t at = 0; at < field_ends_.size(); ++at) field_ends_[at] = offsets[at] - offsets[0];
  } else {
    for (int64_t at = 0; at < entries.size(); ++at) {
      spell_entry(column, entries.begin + at, field_text_);
      field_ends_[at + 1] = field_text_.size();
    }
  }
  narrowed(std::ssize(field_text_), "bytes of text in a few rows");
  field_text_.append(sizeof(uint64_t), ' ');
  return {field_text_.data(), field_ends_.data() + 1, 1, field_ends_.size() - 1};
}

void Converter::code_ids(std::span<const Cells> batch, Ids& ids, Range& entries) {
  const Column* typed = typed_until_null(batch, ids.column, entries);
  ids.codes.resize(entries.size());
  uint32_t* const codes = ids.codes.data();
  if (typed != nullptr && is_dictionary(*typed)) {
    Buffer<uint32_t>& known = ids.dictionary_codes;
    for (int64_t next = std::ssize(known); next < typed->texts->size(); next = std::ssize(known)) {
      known.resize(std::min(typed->texts->size(), next + 2048));
      ids.table.code(fields_of({.texts = typed->texts}, {next, std::ssize(known)}), &known[next]);
    }
    return keep_while(entries, [&, positions = typed->integers.data() + entries.begin](int64_t at) {
      const auto position = static_cast<size_t>(positions[at]);
      return position < known.size() && (codes[at] = known[position]) < IdTable::needs_rule;
    });
  }
  if (typed != nullptr && !typed->reals.empty()) {
    for (const double id : typed->reals.subspan(entries.begin, entries.size())) {
      require(!(std::abs(id) > (typed->were_floats ? 0x1p24 : 0x1p53)),
              "ids are stored as floating-point numbers too large to be exact; store them as "
              "integers or text");
    }
  } else if (typed != nullptr && typed->texts == nullptr && typed->unit_ns == 0) {
    if (ids.table.code(typed->integers.subspan(entries.begin, entries.size()), codes)) return;
  }
  if (!ids.table.code(fields_of(batch, ids.column, entries), codes))
    keep_while(entries, [&](int64_t at) { return codes[at] < IdTable::needs_rule; });
}

void Converter::read_ratings(std::span<const Cells> batch, Range& entries) {
  const Column* typed = typed_until_null(batch, dialect_.rating_column, entries);
  ratings_.resize(entries.size());
  double* const ratings = ratings_.data();
  if (typed == nullptr || typed->texts != nullptr || typed->unit_ns != 0) {
    const FieldColumn fields = fields_of(batch, dialect_.rating_column, entries);
    return keep_while(entries, [&, missing = missing_rating_](int64_t at) {
      const Field cell = fields[at];
      const unsigned digit = cell.data[0] - '0';
      if (cell.size == 1 && digit < 10) [[likely]]
        return (ratings[at] = digit) != missing;
      ratings[at] = longer_rating(cell, dialect_.trusts_points());
      return !std::isnan(ratings[at]) && ratings[at] != missing;
    });
  }
  const auto as_stored = [&](double number) {
    return typed->were_floats ? static_cast<float>(number) : number;
  };
  const auto copy = [&](auto values) {
    std::copy_n(values.data() + entries.begin, entries.size(), ratings);
  };
  typed->reals.empty() ? copy(typed->integers) : copy(typed->reals);
  keep_while(entries, [&, missing = as_stored(missing_rating_)](int64_t at) {
    return std::abs(ratings[at]) <= std::numeric_limits<float>::max() && ratings[at] != missing;
  });
  if (options_.threshold && typed->were_floats)
    std::replace(ratings, ratings + entries.size(), as_stored(*options_.threshold),
                 *options_.threshold);
}

void Converter::read_times(std::span<const Cells> batch, Range& entries) {
  const Column* typed = typed_until_null(batch, dialect_.time_column, entries);
  const TimeFormat& format = dialect_.time_format;
  times_.resize(entries.size());
  const auto read_each = [&](auto time_at) {
    keep_while(entries, [&](int64_t at) { return (times_[at] = time_at(at)) != no_time; });
  };
  if (typed == nullptr || typed->texts != nullptr) {
    const FieldColumn fields = fields_of(batch, dialect_.time_column, entries);
    return read_each([&](int64_t at) { return format.read(fields[at].view()); });
  }
  read_each([&](int64_t at) {
    if (!typed->reals.empty()) return format.read(typed->reals[entries.begin + at]);
    const int64_t count = typed->integers[entries.begin + at];
    return typed->unit_ns == 0 ? format.read(count) : time_from_count(count, typed->unit_ns);
  });
}

}  // namespace ratesynth::input
