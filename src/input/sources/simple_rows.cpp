#include "input/sources/sources.hpp"

namespace ratesynth::input {
namespace {

// Blocks start small, so that little is wasted on a file whose rows are seldom simple.
constexpr size_t least_block_bytes = 128;
constexpr size_t most_block_bytes = 4096;
static_assert(TextWindow::padding > stop_overrun + sizeof(uint64_t));

/// Or a count of the rows, in brackets.
bool may_start_comment(char letter) {
  return letter <= '/' &&
         (letter == '#' || letter == '%' || letter == '/' || letter == ' ' || letter == '(');
}

}  // namespace

SimpleRows::SimpleRows(const Dialect& dialect, Converter& converter)
    : dialect_(dialect), converter_(converter), stops_(1 + most_block_bytes + 2 * stop_overrun) {
  // As if a line ended just before the block.
  stops_[0] = ~0U;
  if (dialect.has_lists || dialect.usual_fields < std::max<size_t>(dialect.least_fields, 2) ||
      dialect.usual_fields > dialect.most_fields ||
      (dialect.separator.size() != 1 && dialect.separator != "::"))
    return;
  columns_ = dialect.stored_columns();
  batch_.resize(dialect.most_fields);
}

bool SimpleRows::learn_shape(const char* text, const uint32_t* stops) {
  letters_.clear();
  glued_.clear();
  field_ends_.clear();
  // No row passes the block's last stop, which is a line feed.
  const auto take = [&](char letter, bool is_glued) {
    const uint32_t* stop = stops + letters_.size();
    if (text[*stop] != letter || (is_glued && *stop != stop[-1] + 1)) return false;
    if (is_glued) glued_.push_back(letters_.size());
    letters_.push_back(letter);
    return true;
  };
  const char separator = dialect_.separator[0];
  while (true) {
    const bool is_quoted = take('"', true);
    field_ends_.push_back(letters_.size());
    if (is_quoted && !take('"', false)) return false;
    if (field_ends_.size() == dialect_.usual_fields)
      return take('\n', is_quoted) || (take('\r', is_quoted) && take('\n', true));
    if (!take(separator, is_quoted)) return false;
    if (dialect_.separator.size() == 2 && !take(separator, true)) return false;
  }
}

size_t SimpleRows::match_shape(const char* text, const uint32_t* stops, size_t count) const {
  const auto keep_while = [&](size_t stop, auto test) {
    const FieldColumn fields{text, stops + stop, letters_.size(), count, 1};
    size_t row = 0;
    while (row < fields.count && test(fields[row])) ++row;
    count = row;
  };
  // From the line end backwards, since a row of another shape soonest shows there.
  for (size_t stop = letters_.size(); stop-- > 0;)
    keep_while(stop,
               [letter = letters_[stop]](Field field) { return field.data[field.size] == letter; });
  for (const size_t stop : glued_) keep_while(stop, [](Field field) { return field.size == 0; });
  if (dialect_.separator == blank_runs) {
    for (const size_t stop : field_ends_)
      keep_while(stop, [](Field field) { return field.size > 0; });
    // "3 rows in set" may have the shape of a row.
    keep_while(field_ends_[1], [](Field field) { return !field.view().starts_with("row"); });
  }
  keep_while(0, [](Field field) { return !may_start_comment(field.data[0]); });
  // Otherwise the rating shows up a header among the rows.
  if (dialect_.rating_column >= dialect_.most_fields && !dialect_.header.empty()) {
    keep_while(field_ends_[columns_[0]],
               [name = dialect_.name_of(columns_[0])](Field id) { return id.view() != name; });
  }
  return count;
}

bool SimpleRows::read_block(TextWindow& window, size_t size, int64_t& rows) {
  const char* text = window.text().data();
  uint32_t* stops = stops_.data() + 1;
  const uint32_t* end = stops + find_stops(text, size, dialect_.separator[0], stops);
  while (end > stops && (end[-1] >= size || text[end[-1]] != '\n')) --end;
  while (stops < end) {
    if (!learn_shape(text, stops)) return false;
    const size_t stride = letters_.size();
    const size_t alike = match_shape(text, stops, (end - stops) / stride);
    if (alike == 0) return false;
    for (const size_t column : columns_)
      batch_[column].fields = {text, stops + field_ends_[column], stride, alike, 1};
    const int64_t count = converter_.add_plain(batch_, {0, static_cast<int64_t>(alike)});
    const uint32_t last_stop = stops[-1];
    stops += count * stride;
    window.consume(stops[-1] - last_stop);
    rows += count;
    if (static_cast<size_t>(count) < alike) return false;
  }
  return true;
}

int64_t SimpleRows::read(TextWindow& window, int64_t end) {
  if (rows_to_pass_-- > 0) return 0;
  int64_t rows = 0;
  for (size_t size = least_block_bytes; !columns_.empty();
       size = std::min(2 * size, most_block_bytes)) {
    const int64_t before = rows;
    const size_t left = window.text().substr(0, end - window.offset()).size();
    if (!read_block(window, std::min(size, left), rows)) break;
    if (rows == before && (size >= left || size == most_block_bytes)) break;
  }
  rows_to_pass_ = rows == 0 ? 3 : 0;
  return rows;
}

}  // namespace ratesynth::input
