// Turns lines of JSON into records.

#include <nlohmann/json.hpp>

#include "input/dialects/record.hpp"
#include "input/sources/text_window.hpp"

namespace ratesynth::input {
namespace {

constexpr std::string_view json_blanks = " \t\r\n";
constexpr size_t most_json_keys = 10'000;
constexpr size_t most_json_depth = 100;

/// Whether `text` starts with an escaped surrogate whose second digit is among `digits`.
bool starts_surrogate(std::string_view text, std::string_view digits) {
  return text.size() > 6 && (text.starts_with("\\ud") || text.starts_with("\\uD")) &&
         contains(digits, text.substr(3, 1));
}

/// Python writes what JSON lacks. NaN and Infinity become null, and a lone surrogate its own
/// escape.
std::string as_strict_json(std::string_view text) {
  const auto holds = [&](const char* sign) { return contains(text, sign); };
  if (std::ranges::none_of(std::array{"NaN", "Infinity", "\\u"}, holds)) return std::string(text);
  std::string strict;
  for (bool is_quoted = false; !text.empty();) {
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (is_quoted || !text.starts_with(word)) continue;
      strict += "null";
      text.remove_prefix(word.size());
    }
    const bool is_pair =
        starts_surrogate(text, "89abAB") && starts_surrogate(text.substr(6), "cdefCDEF");
    if (!is_pair && starts_surrogate(text, "89abcdefABCDEF")) strict += '\\';
    const std::string_view piece = text.substr(0, is_pair ? 12 : text.starts_with('\\') ? 2 : 1);
    is_quoted ^= piece == "\"";
    strict += piece;
    text.remove_prefix(piece.size());
  }
  return strict;
}

/// Takes the parser's events, and keeps each value as the text of a field.
class JsonFields final : public nlohmann::json::json_sax_t {
 public:
  JsonFields(JsonKeys& keys, Record& record) : keys_(keys), record_(record) {}

  bool null() override { return add(""); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return add(fmt::format_int(value).c_str()); }
  bool number_unsigned(uint64_t value) override { return add(fmt::format_int(value).c_str()); }
  bool number_float(double, const std::string& text) override { return add(text); }
  bool string(std::string& text) override { return add(text); }
  bool binary(binary_t&) override { return false; }

  bool start_object(size_t) override {
    if (outer_keys_.size() == most_json_depth) refuse("the objects are nested too deeply");
    outer_keys_.push_back(key_.size());
    return true;
  }
  bool key(std::string& name) override {
    key_.resize(outer_keys_.back());
    if (outer_keys_.size() > 1) key_ += '.';
    key_ += name;
    return true;
  }
  bool end_object() override {
    key_.resize(outer_keys_.back());
    outer_keys_.pop_back();
    if (open_arrays_ != 1 || outer_keys_.size() != array_depth_) return true;
    // Spark leaves out the keys of nulls, and the later entries must not move up.
    ++objects_;
    for (const size_t column : listed_) pad(column);
    return true;
  }
  bool start_array(size_t) override {
    if (outer_keys_.empty()) refuse("this line is not an object");
    if (open_arrays_++ > 0) return true;
    array_depth_ = outer_keys_.size();
    objects_ = 0;
    listed_.clear();
    return true;
  }
  bool end_array() override { return open_arrays_-- > 0; }
  bool parse_error(size_t position, const std::string&, const nlohmann::json::exception&) override {
    refuse(fmt::format("the JSON breaks off or is wrong at byte {}", position));
  }

 private:
  struct Value {
    std::string* text = nullptr;
    int64_t entries = 0;
  };

  [[noreturn]] void refuse(std::string_view cause) const {
    fail_at(record_.line, "{}; give one whole object for each line and rating", cause);
  }

  bool add(std::string_view scalar) {
    if (outer_keys_.empty()) refuse("this line is not an object");
    if (keys_.learns) keys_.columns.emplace(key_, keys_.columns.size());
    if (keys_.columns.size() > most_json_keys) refuse("there are too many keys");
    const auto found = keys_.columns.find(key_);
    if (found == keys_.columns.end()) return true;
    const size_t column = found->second;
    values_.resize(keys_.columns.size());
    record_.fields.resize(keys_.columns.size());
    Value& value = values_[column];
    if (value.text == nullptr) value.text = &record_.unescaped.emplace_front();
    if (open_arrays_ == 0) {
      record_.fields[column] = *value.text = scalar;
      return true;
    }
    if (value.entries == 0) listed_.push_back(column);
    pad(column);
    append(column, scalar);
    return true;
  }

  void pad(size_t column) {
    while (values_[column].entries < objects_) append(column, "");
  }

  void append(size_t column, std::string_view entry) {
    std::string& text = *values_[column].text;
    if (values_[column].entries++ == 0 || text.empty()) text = "[]";
    text.pop_back();
    record_.fields[column] = text.append(entry).append({entry_end, ']'});
  }

  JsonKeys& keys_;
  Record& record_;
  std::vector<Value> values_;
  std::string key_;
  /// The length of `key_` where each open object began.
  std::vector<size_t> outer_keys_;
  int64_t open_arrays_ = 0;
  // Of the outermost open array: the objects around it, those in it so far, and its columns.
  size_t array_depth_ = 0;
  int64_t objects_ = 0;
  std::vector<size_t> listed_;
};

}  // namespace

bool starts_json_object(std::string_view text) {
  const size_t brace = text.find_first_not_of(json_blanks);
  if (brace == text.npos || text[brace] != '{') return false;
  const size_t quote = text.find_first_not_of(json_blanks, brace + 1);
  return quote != text.npos && text[quote] == '"';
}

bool split_json(std::string_view text, bool is_last, JsonKeys& keys, int64_t line, Record& record) {
  const size_t next = next_line_start(text, is_last, 0);
  check_line_length(std::min(next, text.size()), line);
  if (next == text.npos) return false;
  text = text.substr(0, next);
  record.fields.clear();
  record = {std::move(record.fields), text, line, count_line_ends(text), {}};
  if (text.find_first_not_of(json_blanks) == text.npos || record.has_comment_mark() ||
      text.starts_with("```"))
    return true;
  check_text(text, line, {});
  JsonFields handler(keys, record);
  nlohmann::json::sax_parse(as_strict_json(text), &handler);
  record.fields.resize(std::max<size_t>(keys.columns.size(), 1));
  return true;
}

}  // namespace ratesynth::input
