#pragma once

#include <cstdint>
#include <limits>
#include <stdexcept>

#include "ratesynth/core/options.hpp"

namespace ratesynth {

/// `usage`: the options are wrong, whatever the files hold. The last three are of a stored file.
enum class ErrorKind : char { failure, usage, missing, truncated, altered };

/// A failure the user can act on. The message is whole: it names the thing, the cause and the cure.
/// It goes through `spell_options` before anyone reads it.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, ErrorKind kind = ErrorKind::failure)
      : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }
  /// The first option that the message names, or nothing.
  std::string concerned_option() const;

 private:
  ErrorKind kind_;
};

/// Only a short way to throw: catch `Error`, which is all that passes between ranks.
struct UsageError : Error {
  explicit UsageError(const std::string& message) : Error(message, ErrorKind::usage) {}
};

inline void require(bool condition, std::string_view problem) {
  if (!condition) throw Error(std::string(problem));
}

constexpr int32_t int32_limit = std::numeric_limits<int32_t>::max();

/// For a count of `things` (a plural) that the input decides.
inline int32_t narrowed(int64_t count, std::string_view things) {
  if (count >= 0 && count <= int32_limit) return static_cast<int32_t>(count);
  throw Error(std::to_string(count) + " " + std::string(things) + " is outside 0 to 2^31 - 1");
}

}  // namespace ratesynth
