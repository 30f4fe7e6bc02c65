#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ratesynth::input {

/// The Unix seconds of one time, spelt as a column's could be. Nothing if that is ambiguous.
std::optional<int64_t> parse_time(std::string_view text);
/// "2019-03-04 10:11:12"
std::string time_text(int64_t unix_seconds);

}  // namespace ratesynth::input
