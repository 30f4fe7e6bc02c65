#include "input/dialects/record.hpp"

#include <map>

#include "ratesynth/core/text.hpp"
#include "ratesynth/input/read_ratings.hpp"

namespace ratesynth::input {
namespace {

constexpr size_t nowhere = std::string_view::npos;
/// An opening quote with no partner within this distance is an ordinary character.
constexpr size_t max_quoted_bytes = 1'000'000;

bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }
bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

class Splitter {
 public:
  Splitter(std::string_view text, std::string_view separator, Record& record)
      : text_(text), separator_(separator), by_blanks_(separator == blank_runs), record_(record) {}

  /// Returns where the last field ends.
  size_t split() {
    // Joining files with `cat` leaves their marks at the starts of rows.
    size_t at = text_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    while (true) {
      at = skip_padding(at);
      if (by_blanks_ && ends_row(at)) return at;
      const size_t after_quoted = at < text_.size() && text_[at] == '"' ? take_quoted(at) : nowhere;
      at = after_quoted != nowhere ? after_quoted : take_plain(at);
      if (ends_row(at)) return at;
      at += separator_.size();
    }
  }

  /// Whether a quote was judged by where the text ends.
  bool looked_to_end() const { return looked_to_end_; }

 private:
  bool ends_row(size_t at) const { return at == text_.size() || is_line_end(text_[at]); }
  bool is_separator(size_t at) const {
    if (by_blanks_) return is_blank(text_[at]);
    return text_[at] == separator_[0] &&
           (separator_.size() == 1 || text_.substr(at).starts_with(separator_));
  }
  size_t skip_padding(size_t at) const {
    while (at < text_.size() && is_blank(text_[at]) && (by_blanks_ || !is_separator(at))) ++at;
    return at;
  }

  size_t take_plain(size_t begin) {
    size_t end = begin;
    while (!ends_row(end) && !is_separator(end)) ++end;
    record_.fields.push_back(trimmed(text_.substr(begin, end - begin)));
    return end;
  }

  /// Returns `nowhere` for a quote that is only a character of the field, as in `"Odd" band`.
  size_t take_quoted(size_t open) {
    // Spark and MySQL write \" where others write "". Yet "C:\" is a whole field.
    const size_t next = text_.substr(0, open + max_quoted_bytes).find('"', open + 1);
    if (next == nowhere || text_[next - 1] != '\\') return take_quoted(open, '"');
    const size_t end = take_quoted(open, '\\');
    return end != nowhere ? end : take_quoted(open, '"');
  }

  /// The same, where `escape` makes a character of a quote or of itself.
  size_t take_quoted(size_t open, char escape) {
    const std::string_view reach = text_.substr(0, open + max_quoted_bytes);
    const auto find_quote = [&](size_t from) {
      return escape == '"' ? reach.find('"', from) : reach.find_first_of("\"\\", from);
    };
    size_t close = find_quote(open + 1);
    bool has_escapes = false;
    while (close != nowhere && text_[close] == escape &&
           (escape != '"' || text_.substr(close + 1).starts_with('"'))) {
      has_escapes = true;
      close = find_quote(close + 2);
    }
    if (close == nowhere) {
      looked_to_end_ |= reach.size() == text_.size();
      return nowhere;
    }
    const size_t end = by_blanks_ ? close + 1 : skip_padding(close + 1);
    looked_to_end_ |= end + separator_.size() > text_.size();
    if (!ends_row(end) && !is_separator(end)) return nowhere;

    const std::string_view inside = text_.substr(open + 1, close - open - 1);
    const int64_t line_ends = count_line_ends(inside);
    // Files that are not CSV seldom quote, so two quotes with rows between them are strays.
    const bool is_csv = escape == '"' && (separator_ == "," || separator_ == ";");
    if (line_ends > 0 && !is_csv && inside.find(separator_) != nowhere) return nowhere;
    record_.line_ends += line_ends;
    record_.fields.push_back(has_escapes ? unescaped(inside, escape) : inside);
    return end;
  }

  std::string_view unescaped(std::string_view inside, char escape) {
    std::string& field = record_.unescaped.emplace_front();
    for (size_t at = 0; at < inside.size(); ++at) {
      if (inside[at] == escape && (inside[at + 1] == '"' || inside[at + 1] == escape)) ++at;
      field += inside[at];
    }
    return field;
  }

  std::string_view text_;
  std::string_view separator_;
  bool by_blanks_;
  Record& record_;
  bool looked_to_end_ = false;
};

}  // namespace

size_t Record::filled() const {
  size_t count = fields.size();
  while (count > 0 && fields[count - 1].empty()) --count;
  return count;
}

bool Record::has_comment_mark() const {
  const std::string_view start = trimmed(text);
  return start.starts_with('#') || start.starts_with('%') || start.starts_with("//");
}

bool Record::is_plain_comment() const {
  if (!has_comment_mark()) return false;
  const size_t after_mark = text.find_first_not_of("#%/", text.find_first_of("#%/"));
  return after_mark == nowhere || text[after_mark] == ' ' || is_line_end(text[after_mark]);
}

bool Record::is_decoration() const {
  if (filled() == 0 || (filled() == 1 && text.starts_with("```"))) return true;
  if (text.find_first_not_of("-=+:|,; \t\r\n") == nowhere)
    return contains(text, "--") || contains(text, "==");
  // A count of the rows is one field, unless blanks separate.
  if (filled() > 1 && contains(fields[0], " ")) return false;
  const size_t digits = text[0] == '(' || text[0] == '[' ? 1 : 0;
  const size_t words = text.find(' ');
  if (words == nowhere || !is_numeral(text.substr(digits, words - digits))) return false;
  std::string_view rest = text.substr(words);
  if (!rest.starts_with(" row")) return false;
  rest.remove_prefix(rest.starts_with(" row(s)") ? 7 : rest.starts_with(" rows") ? 5 : 4);
  return std::ranges::any_of(std::array{")", " affected", " selected", " in set", " x "},
                             [&](const char* ending) { return rest.starts_with(ending); });
}

bool Record::is_block_heading() const {
  return filled() == 1 && fields[0].size() > 1 && fields[0].ends_with(':');
}

void check_line_length(size_t bytes, int64_t line) {
  if (bytes <= max_line_bytes) return;
  fail_at(line, "the line is longer than the limit of {} bytes", with_commas(max_line_bytes));
}

bool split_record(std::string_view text, bool is_last, std::string_view separator, int64_t line,
                  Record& record) {
  record.fields.clear();
  record.unescaped.clear();
  record.line = line;
  record.line_ends = 0;
  Splitter splitter(text, separator, record);
  const size_t end = splitter.split();
  if (splitter.looked_to_end() && !is_last && end <= max_line_bytes) return false;
  check_line_length(end, line);
  const size_t next = next_line_start(text, is_last, end);
  if (next == nowhere) return false;
  record.text = text.substr(0, next);
  record.line_ends += next > end ? 1 : 0;
  return true;
}

int64_t count_line_ends(std::string_view text) {
  int64_t count = std::ranges::count(text, '\n');
  for (size_t at = text.find('\r'); at != nowhere; at = text.find('\r', at + 1)) {
    count += text.substr(at + 1).starts_with('\n') ? 0 : 1;
  }
  return count;
}

size_t next_line_start(std::string_view text, bool is_last, size_t from) {
  size_t at = from;
  while (at < text.size() && !is_line_end(text[at])) ++at;
  if (at >= text.size()) return is_last ? text.size() : nowhere;
  if (text[at] == '\n') return at + 1;
  if (at + 1 == text.size()) return is_last ? text.size() : nowhere;
  return text[at + 1] == '\n' ? at + 2 : at + 1;
}

size_t usual_field_count(Records records) {
  std::map<size_t, size_t> votes;
  size_t usual = 0;
  for (const Record& record : records) {
    const size_t count = record.fields.size();
    // In a very short file, a row must outvote a title.
    votes[count] += 1 + (count > 1 ? 1 : 0) + (count > 1 && has_digit(record.text) ? 1 : 0);
    if (votes[count] > votes[usual]) usual = count;
  }
  return usual;
}

bool counts_up(std::span<const std::string_view> cells) {
  const size_t first = !cells.empty() && cells[0] == "1" ? 1 : 0;
  for (size_t at = 0; at < cells.size(); ++at) {
    if (cells[at] != std::to_string(first + at)) return false;
  }
  return !cells.empty();
}

bool has_row_numbers(Records rows) {
  for (size_t at = 1; at < rows.size(); ++at) {
    const auto before = plain_number(rows[at - 1].fields[0]);
    if (!before || plain_number(rows[at].fields[0]) != *before + 1) return false;
  }
  return rows.size() > 1;
}

}  // namespace ratesynth::input
