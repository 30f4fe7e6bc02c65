#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "input/record.hpp"

namespace ratesynth::input {

/// Whether a file starts as an object in JSON does.
bool starts_json_object(std::string_view text);

/// Turns lines with one JSON object each into rows with a field for each key. A nested key is
/// called `outer.inner`, and an array becomes a list.
class JsonSplitter {
 public:
  /// Learns the keys from the lines, in the order it meets them.
  JsonSplitter() = default;
  /// Ignores other keys.
  explicit JsonSplitter(const std::vector<std::string>& keys);

  /// As `split_record`. A blank line or a comment has no fields.
  bool split(std::string_view text, bool is_last, int64_t line, Record& record);
  const std::vector<std::string>& keys() const { return keys_; }

 private:
  class Handler;

  std::vector<std::string> keys_;
  std::unordered_map<std::string, size_t> columns_;
  bool learns_ = true;
};

}  // namespace ratesynth::input
