#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "ratesynth/core/errors.hpp"

// A file of format version 2 is one of version 1 that also lists the features it needs.

namespace ratesynth::store {

using Features = std::vector<std::string>;

inline int64_t version_for(const Features& needed) { return needed.empty() ? 1 : 2; }

inline void check_version(int64_t version) {
  require(
      version == 1 || version == 2,
      fmt::format("its format version is {}, and this ratesynth reads versions 1 and 2", version));
}

inline void check_features(Features needed, const Features& known) {
  std::erase_if(needed, [&](const std::string& name) { return std::ranges::count(known, name); });
  require(needed.empty(), fmt::format("it needs a later ratesynth: this one lacks {:?}",
                                      fmt::to_string(fmt::join(needed, ", "))));
}

}  // namespace ratesynth::store
