#include "input/json_lines.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include "input/encoding.hpp"
#include "input/line_error.hpp"
#include "input/lists.hpp"

namespace ratesynth::input {

namespace {

constexpr std::string_view json_blanks = " \t\r\n";
constexpr size_t most_json_keys = 10'000;
constexpr size_t most_json_depth = 100;

/// Python writes NaN for a missing number, though JSON has no such word.
std::string with_null_for_nan(std::string_view text) {
  if (text.find("NaN") == text.npos) return std::string(text);
  std::string mended;
  bool is_quoted = false;
  while (!text.empty()) {
    const bool is_nan = !is_quoted && text.starts_with("NaN");
    const std::string_view piece = text.substr(0, is_nan ? 3 : text[0] == '\\' ? 2 : 1);
    is_quoted ^= piece == "\"";
    mended += is_nan ? "null" : piece;
    text.remove_prefix(piece.size());
  }
  return mended;
}

}  // namespace

/// Takes the parser's events, and keeps each value as the text of a field.
class JsonSplitter::Handler final : public nlohmann::json::json_sax_t {
 public:
  Handler(JsonSplitter& splitter, Record& record) : splitter_(splitter), record_(record) {}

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
    return true;
  }
  bool start_array(size_t) override {
    if (outer_keys_.empty()) refuse("this line is not an object");
    ++open_arrays_;
    return true;
  }
  bool end_array() override { return open_arrays_-- > 0; }
  bool parse_error(size_t position, const std::string&, const nlohmann::json::exception&) override {
    refuse(fmt::format("the JSON breaks off or is wrong at byte {}", position));
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw LineError(record_.line,
                    fmt::format("{}; give one whole object for each line and rating", cause));
  }

  bool add(std::string_view value) {
    if (outer_keys_.empty()) refuse("this line is not an object");
    auto found = splitter_.columns_.find(key_);
    if (found == splitter_.columns_.end()) {
      if (!splitter_.learns_) return true;
      if (splitter_.keys_.size() == most_json_keys) refuse("there are too many keys");
      found = splitter_.columns_.emplace(key_, splitter_.keys_.size()).first;
      splitter_.keys_.push_back(key_);
    }
    texts_.resize(splitter_.keys_.size());
    record_.fields.resize(splitter_.keys_.size());
    std::string*& text = texts_[found->second];
    if (text == nullptr) text = &record_.unescaped.emplace_front();
    if (open_arrays_ == 0) {
      *text = value;
    } else {
      if (!text->ends_with(']')) *text = "[]";
      text->pop_back();
      text->append(value).append({entry_end, ']'});
    }
    record_.fields[found->second] = *text;
    return true;
  }

  JsonSplitter& splitter_;
  Record& record_;
  std::string key_;
  /// The length of `key_` where each open object began.
  std::vector<size_t> outer_keys_;
  int64_t open_arrays_ = 0;
  std::vector<std::string*> texts_;
};

bool starts_json_object(std::string_view text) {
  const size_t brace = text.find_first_not_of(json_blanks);
  if (brace == text.npos || text[brace] != '{') return false;
  const size_t quote = text.find_first_not_of(json_blanks, brace + 1);
  return quote != text.npos && text[quote] == '"';
}

JsonSplitter::JsonSplitter(const std::vector<std::string>& keys) : keys_(keys), learns_(false) {
  for (const std::string& key : keys) columns_.emplace(key, columns_.size());
}

bool JsonSplitter::split(std::string_view text, bool is_last, int64_t line, Record& record) {
  const size_t next = next_line_start(text, is_last, 0);
  check_line_length(std::min(next, text.size()), line);
  if (next == text.npos) return false;
  record.fields.clear();
  record.unescaped.clear();
  record.text = text.substr(0, next);
  record.line = line;
  record.line_ends = count_line_ends(record.text);
  if (record.text.find_first_not_of(json_blanks) == text.npos || record.has_comment_mark() ||
      text.starts_with("```"))
    return true;
  check_text(record.text, line, {});
  Handler handler(*this, record);
  nlohmann::json::sax_parse(with_null_for_nan(record.text), &handler);
  record.fields.resize(std::max<size_t>(keys_.size(), 1));
  return true;
}

}  // namespace ratesynth::input
