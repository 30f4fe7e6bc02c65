#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "input/byte_source.hpp"

namespace ratesynth::input {

/// `source` as UTF-8. Bytes that are not of `encoding` come out as invalid UTF-8, which
/// `check_text` then reports with their line.
std::unique_ptr<ByteSource> decoded(std::unique_ptr<ByteSource> source,
                                    const std::string& encoding);

/// Throws a `UsageError` unless iconv knows the encoding.
void check_encoding_name(const std::string& encoding);

bool is_utf8(std::string_view text);

/// Throws a `LineError` unless `text`, which starts at `line`, is UTF-8 with no zero byte.
void check_text(std::string_view text, int64_t line, const std::string& encoding);

}  // namespace ratesynth::input
