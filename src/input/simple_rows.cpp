#include "input/simple_rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "input/numbers.hpp"
#include "input/record.hpp"
#include "input/stop_kernels.hpp"

namespace ratesynth::input {
namespace {

constexpr double unsure = std::numeric_limits<double>::quiet_NaN();
// Blocks start small, so that little is wasted on a file whose rows are seldom simple.
constexpr size_t least_block_bytes = 128;
constexpr size_t most_block_bytes = 4096;
/// A row has at least a separator and a line end.
constexpr size_t most_block_rows = most_block_bytes / 2;
static_assert(TextWindow::padding > stop_overrun + sizeof(uint64_t));

/// The first row whose field fails `test`, or the number of rows.
template <class Test>
size_t count_while(FieldColumn fields, Test test) {
  size_t row = 0;
  while (row < fields.count && test(fields[row])) ++row;
  return row;
}

bool is_bare_id(Field id) {
  if (id.size - 1 >= max_id_bytes || id.data[0] == ' ') return false;
  const char last = id.data[id.size - 1];
  if (last >= '0' && last <= '9') return true;
  // The last three end the cells of a rule under a header.
  return last != ' ' && last != '-' && last != '=' && last != ':' && !is_not_available(id.view());
}

/// Or a count of the rows, in brackets.
bool may_start_comment(char letter) {
  return letter <= '/' &&
         (letter == '#' || letter == '%' || letter == '/' || letter == ' ' || letter == '(');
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
  return trusts_points ? plain_number(cell.view()).value_or(unsure) : unsure;
}

}  // namespace

SimpleRows::SimpleRows(const Dialect& dialect, std::optional<double> missing_number)
    : dialect_(dialect),
      missing_number_(missing_number.value_or(unsure)),
      applies_(!dialect.has_lists &&
               dialect.usual_fields >= std::max<size_t>(dialect.least_fields, 2) &&
               dialect.usual_fields <= dialect.most_fields &&
               (dialect.separator.size() == 1 || dialect.separator == "::")),
      stops_(1 + most_block_bytes + 2 * stop_overrun),
      ratings_(most_block_rows),
      times_(most_block_rows),
      user_codes_(most_block_rows),
      item_codes_(most_block_rows) {
  // As if a line ended just before the block.
  stops_[0] = ~0U;
}

bool SimpleRows::learn_shape(const char* text, const uint32_t* stops) {
  shape_.letters.clear();
  shape_.glued.clear();
  shape_.field_ends.clear();
  // No row passes the block's last stop, which is a line feed.
  const auto take = [&](char letter, bool is_glued) {
    const uint32_t* stop = stops + shape_.letters.size();
    if (text[*stop] != letter || (is_glued && *stop != stop[-1] + 1)) return false;
    if (is_glued) shape_.glued.push_back(shape_.letters.size());
    shape_.letters.push_back(letter);
    return true;
  };
  const char separator = dialect_.separator[0];
  while (true) {
    const bool is_quoted = take('"', true);
    shape_.field_ends.push_back(shape_.letters.size());
    if (is_quoted && !take('"', false)) return false;
    if (shape_.field_ends.size() == dialect_.usual_fields) {
      return take('\n', is_quoted) || (take('\r', is_quoted) && take('\n', true));
    }
    if (!take(separator, is_quoted)) return false;
    if (dialect_.separator.size() == 2 && !take(separator, true)) return false;
  }
}

size_t SimpleRows::match_shape(const char* text, const uint32_t* stops, size_t count) const {
  const size_t stride = shape_.letters.size();
  const auto column = [&](size_t stop) { return FieldColumn{text, stops + stop, stride, count}; };
  // From the line end backwards, since a row of another shape soonest shows there.
  for (size_t stop = stride; stop-- > 0;) {
    count = count_while(column(stop), [letter = shape_.letters[stop]](Field field) {
      return field.data[field.size] == letter;
    });
  }
  for (const size_t stop : shape_.glued) {
    count = count_while(column(stop), [](Field field) { return field.size == 0; });
  }
  if (dialect_.separator == blank_runs) {
    for (const size_t stop : shape_.field_ends) {
      count = count_while(column(stop), [](Field field) { return field.size > 0; });
    }
  }
  return count_while(column(0), [](Field field) { return !may_start_comment(field.data[0]); });
}

size_t SimpleRows::read_ratings(FieldColumn cells) {
  double* const ratings = ratings_.data();
  const double missing = missing_number_;
  for (size_t row = 0; row < cells.count; ++row) {
    const Field cell = cells[row];
    const unsigned digit = cell.data[0] - '0';
    if (cell.size == 1 && digit < 10) [[likely]] {
      ratings[row] = digit;
    } else {
      ratings[row] = longer_rating(cell, dialect_.trusts_points());
      if (std::isnan(ratings[row])) return row;
    }
    if (ratings[row] == missing) return row;
  }
  return cells.count;
}

size_t SimpleRows::read_times(FieldColumn cells) {
  int64_t* next = times_.data();
  return count_while(cells, [&](Field cell) {
    return (*next++ = dialect_.time_format.read(cell.view())) != no_time;
  });
}

size_t SimpleRows::read_run(const char* text, const uint32_t* stops, size_t count,
                            ParsedRows& rows) {
  const auto column = [&](size_t index) {
    return FieldColumn{text, stops + shape_.field_ends[index], shape_.letters.size(), count};
  };
  const bool has_rating = dialect_.rating_column != no_column;
  if (has_rating) count = read_ratings(column(dialect_.rating_column));
  if (dialect_.time_column != no_column) count = read_times(column(dialect_.time_column));
  if (!has_rating && dialect_.user_column < dialect_.header.size()) {
    const std::string_view heading = dialect_.header[dialect_.user_column];
    count =
        count_while(column(dialect_.user_column), [&](Field id) { return id.view() != heading; });
  }
  for (const auto& [table, index, codes] :
       {std::tuple(&rows.users, dialect_.user_column, user_codes_.data()),
        std::tuple(&rows.items, dialect_.item_column, item_codes_.data())}) {
    if (table->code_numerals(column(index), codes)) continue;
    count = count_while(column(index), is_bare_id);
    table->code_texts(column(index), codes);
  }
  rows.add_all({user_codes_.data(), count}, item_codes_.data(),
               has_rating ? ratings_.data() : nullptr,
               dialect_.time_column != no_column ? times_.data() : nullptr);
  return count;
}

bool SimpleRows::read_block(std::string_view block, ParsedRows& rows, Progress& progress) {
  const char* text = block.data();
  uint32_t* stops = stops_.data() + 1;
  const uint32_t* end = stops + find_stops(text, block.size(), dialect_.separator[0], stops);
  while (end > stops && (end[-1] >= block.size() || text[end[-1]] != '\n')) --end;
  while (stops < end) {
    if (!learn_shape(text, stops)) return false;
    const size_t stride = shape_.letters.size();
    const size_t alike = match_shape(text, stops, (end - stops) / stride);
    const size_t count = read_run(text, stops, alike, rows);
    progress.bytes += stops[static_cast<ptrdiff_t>(count * stride) - 1] - stops[-1];
    progress.lines += static_cast<int64_t>(count);
    if (count == 0 || count < alike) return false;
    stops += count * stride;
  }
  return true;
}

SimpleRows::Progress SimpleRows::read(std::string_view text, size_t limit, ParsedRows& rows) {
  Progress progress;
  text = text.substr(0, limit);
  for (size_t block_bytes = least_block_bytes; applies_ && progress.bytes < text.size();) {
    const size_t before = progress.bytes;
    if (!read_block(text.substr(before, block_bytes), rows, progress)) break;
    if (progress.bytes == before && block_bytes == most_block_bytes) break;
    block_bytes = std::min(2 * block_bytes, most_block_bytes);
  }
  return progress;
}

}  // namespace ratesynth::input
