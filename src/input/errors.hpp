#pragma once

#include <fmt/format.h>

#include "ratesynth/core/errors.hpp"

// Errors here give the cause alone. Whoever opened the file adds its name, and its line: a rank
// that starts in the middle of a file learns its true line numbers only from the ranks before it.

namespace ratesynth::input {

struct LineError : Error {
  LineError(int64_t at, const std::string& cause) : Error(cause), line(at) {}
  int64_t line;
};

template <class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> cause, Values&&... values) {
  throw Error(fmt::format(cause, std::forward<Values>(values)...));
}

template <class... Values>
[[noreturn]] void fail_at(int64_t line, fmt::format_string<Values...> cause, Values&&... values) {
  throw LineError(line, fmt::format(cause, std::forward<Values>(values)...));
}

/// Gives `line` to an error of `work` that has none.
template <class Work>
auto at_line(int64_t line, Work work) try {
  return work();
} catch (const LineError&) {
  throw;
} catch (const Error& error) {
  throw LineError(line, error.what());
}

}  // namespace ratesynth::input
