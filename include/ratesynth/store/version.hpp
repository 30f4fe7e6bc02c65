#pragma once

#include <fmt/format.h>

#include "ratesynth/core/errors.hpp"

namespace ratesynth::store {

/// Of models and datasets alike. Every earlier version is read.
constexpr int64_t written_format_version = 3;

inline void check_version(int64_t version) {
  require(version >= 1 && version <= written_format_version,
          fmt::format("its format version is {}, and this ratesynth reads versions 1 to {}",
                      version, written_format_version));
}

}  // namespace ratesynth::store
