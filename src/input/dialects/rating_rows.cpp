// Finds the titles and the header of a file with a row for each rating, in one table or in blocks.

#include "input/columns/choice.hpp"

namespace ratesynth::input {
namespace {

bool has_role(const Record& record, Role role) {
  return std::ranges::any_of(record.fields,
                             [&](std::string_view name) { return meaning_of(name).role == role; });
}

bool has_number(const Record& record) { return std::ranges::any_of(record.fields, is_number); }

/// Whether a row has words in every column where the rows below it have numbers.
bool has_words_over_numbers(const Record& record, Records below) {
  bool found = false;
  for (size_t column = 0; column < record.fields.size(); ++column) {
    if (!mostly(below, column, is_number)) continue;
    if (is_number(record.fields[column])) return false;
    found |= !is_not_available(record.fields[column]);
  }
  return found;
}

/// Whether a row near the top is plainly neither the header nor a row of ratings.
bool is_title(const Record& record, Records below) {
  if (record.is_plain_comment()) return true;
  if (below.empty()) return false;
  const size_t usual = usual_field_count(below);
  if (record.filled() == 1) return usual > 1 && !is_number(record.fields[0]);
  const bool has_words = has_words_over_numbers(record, below);
  if (record.has_comment_mark()) return has_words || record.fields.size() != usual;
  return record.fields.size() != usual && has_words;
}

/// Whether a first row is 0, 1, 2... as pandas heads columns that have no names.
bool may_number_columns(const Record& first, Records below) {
  const auto cells = std::span(first.fields).subspan(first.fields[0].empty() ? 1 : 0);
  if (below.empty() || cells.size() < 2 || cells[0] != "0" || !counts_up(cells)) return false;
  // Sorted pairs often start with user 0 and item 1.
  return first.fields.size() > 2 || (below[0].fields[0] != "0" && below[0].fields[0] != "1");
}

struct Top {
  const Record* header = nullptr;
  size_t leading = 0;
};

/// Looks for a header of known names under whatever may stand above it.
Top find_known_header(Records records, const ReadOptions& options) {
  const size_t usual = usual_field_count(records);
  Top top;
  int full_rows = 0;
  for (size_t at = 0; at < std::min(records.size(), most_leading_rows); ++at) {
    const Record& record = records[at];
    const bool is_full = record.filled() == usual && !record.has_comment_mark();
    if (is_known_header(record, options)) {
      if (top.header == nullptr || !record.has_comment_mark()) top = {&record, at + 1};
      // Otherwise it may be a title such as "User, movie and rating".
      if (is_full) break;
    } else if (!is_title(record, records.subspan(at + 1))) {
      const bool is_data = is_full && (has_number(record) || ++full_rows > 1);
      if (is_data || top.header != nullptr) break;
    }
  }
  return top;
}

Top find_top(Records records, const ReadOptions& options) {
  if (options.header != false) {
    if (const Top top = find_known_header(records, options); top.header != nullptr) return top;
  }
  const size_t searched = std::min(records.size(), most_leading_rows);
  size_t at = 0;
  while (at + 1 < searched && is_title(records[at], records.subspan(at + 1))) ++at;
  const Record& first = records[at];
  const Records below = records.subspan(at + 1);
  // A matrix has numbers in its header, after the name of its user column.
  const bool has_known_name =
      has_number(first)
          ? meaning_of(first.fields[0]).role == Role::user && mostly(below, 0, is_number)
          : has_role(first, Role::user) || has_role(first, Role::rating);
  if (options.header.value_or(has_known_name || has_words_over_numbers(first, below))) {
    return {&first, at + 1};
  }
  if (!options.header && may_number_columns(first, below)) {
    fail_at(first.line, "this row could be a rating, or only number the columns; pass {} or {}",
            option("header", "no"), option("header", "yes"));
  }
  // The first row of a Matrix Market file gives its size.
  return {nullptr, records.front().text.starts_with("%%MatrixMarket") ? at + 1 : at};
}

std::vector<std::string> names_of(const Record& header, Records rows) {
  std::vector<std::string> names(header.fields.begin(), header.fields.end());
  if (names.size() > usual_field_count(rows) && (names[0] == "#" || names[0] == "%")) {
    names.erase(names.begin());
  }
  // R's write.table gives its row names no heading.
  if (names.size() + 1 == usual_field_count(rows) && rows[0].filled() > names.size() &&
      (has_row_numbers(rows) || (rows[0].text.starts_with('"') && header.text.starts_with('"')))) {
    names.insert(names.begin(), "");
  }
  return names;
}

/// Whether the header's last name stands for a run of numbers, such as an event's features.
bool has_unnamed_tail(Records rows, const Dialect& dialect) {
  const size_t named = dialect.header.size();
  return named > 2 && dialect.usual_fields > named + 1 &&
         meaning_of(dialect.header.back()).role == Role::unknown &&
         std::ranges::all_of(rows, [&](const Record& row) {
           return row.fields.size() == dialect.usual_fields &&
                  std::all_of(row.fields.begin() + named - 1, row.fields.end(), is_number);
         });
}

/// A file with symmetry leaves out half its entries, and one in array form their positions.
void check_matrix_market(const Record& banner) {
  const std::string words = lower_case(banner.text);
  if (!words.starts_with("%%matrixmarket")) return;
  for (const char* kind : {"symmetric", "hermitian", "array", "complex"}) {
    if (!contains(words, kind)) continue;
    fail_at(banner.line, "this Matrix Market file is '{}'; save it as 'coordinate' and 'general'",
            kind);
  }
}

}  // namespace

bool is_known_header(const Record& record, const ReadOptions& options) {
  if (has_number(record)) return false;
  if (options.subject == Subject::item_list)
    return has_role(record, Role::item) || lower_case(record.fields[0]) == "id";
  if (record.fields.size() < 2) return false;
  if (options.is_table()) {
    return meaning_of(record.fields[0]).role <= Role::item ||
           std::ranges::any_of(record.fields, [&](auto name) { return id_fit(name, options) > 1; });
  }
  const auto is_named = [&](const std::string& wanted) {
    return std::ranges::any_of(record.fields, [&](std::string_view name) {
      return lower_case(name) == lower_case(wanted);
    });
  };
  return (!options.columns.empty() && std::ranges::all_of(options.columns, is_named)) ||
         (has_role(record, Role::user) && has_role(record, Role::item));
}

size_t understand_triples(Records records, const ReadOptions& options, Dialect& dialect) {
  check_matrix_market(records[0]);
  const auto [header, leading] = find_top(records, options);
  const Records rows = records.subspan(leading);
  if (header == nullptr && rows.empty()) fail("the file has no rows");
  const int64_t line = header != nullptr ? header->line : rows[0].line;
  if (header != nullptr) dialect.header = names_of(*header, rows);
  dialect.usual_fields = rows.empty() ? dialect.header.size() : usual_field_count(rows);
  dialect.most_fields = header != nullptr ? dialect.header.size() : dialect.usual_fields;
  if (dialect.width() < 2 && options.subject == Subject::log) {
    fail_at(line,
            "{} is not a user and an item; name what separates them with "
            "{}, or pass {} if each row lists one user's items",
            shown((header != nullptr ? *header : rows[0]).fields[0]), option("separator"),
            option("layout", "adjacency"));
  }

  if (has_unnamed_tail(rows, dialect)) dialect.most_fields = dialect.usual_fields;
  at_line(line, [&] { choose_columns(sample_of(rows, dialect), options, dialect); });
  dialect.starts_with_words =
      dialect.user_column != 0 && !mostly(rows, 0, is_number) && !mostly(rows, 0, is_date);
  // Between runs of spaces, a missing field would shift the rest unseen.
  if (dialect.separator == blank_runs) dialect.least_fields = dialect.most_fields;
  return leading;
}

size_t understand_blocks(Records records, const ReadOptions& options, Dialect& dialect) {
  const auto heading = std::ranges::find_if_not(records, &Record::is_plain_comment);
  std::vector<Record> rows;
  std::copy_if(heading, records.end(), std::back_inserter(rows),
               [](const Record& record) { return !record.is_block_heading(); });
  if (rows.empty()) fail("{}", empty_file);
  if (!heading->is_block_heading()) {
    fail_at(heading->line,
            "{} needs an item's id and a colon on a line of their own, above that item's users",
            option("layout", "blocks"));
  }
  dialect.usual_fields = dialect.most_fields = usual_field_count(rows);
  dialect.constants = {{"item", std::string(heading->block_item())}};
  at_line(rows[0].line, [&] { choose_columns(sample_of(rows, dialect), options, dialect); });
  return heading - records.begin();
}

}  // namespace ratesynth::input
