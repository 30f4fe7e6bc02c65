#include "ratesynth/core/vector_paths.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>

#include "ratesynth/core/errors.hpp"

namespace ratesynth {
namespace {

// Asked once, because Highway reports only the chosen path after `use_vector_path`.
const std::vector<int64_t>& runnable_targets() {
  static const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

}  // namespace

std::vector<std::string> vector_paths() {
  std::vector<std::string> names;
  for (const int64_t target : runnable_targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

void use_vector_path(std::string_view name) {
  for (const int64_t target : runnable_targets()) {
    if (name.empty() || name == hwy::TargetName(target)) {
      hwy::SetSupportedTargetsForTest(target);
      return;
    }
  }
  throw UsageError(fmt::format("this processor has no vector path '{}'; it has {}", name,
                               fmt::join(vector_paths(), ", ")));
}

}  // namespace ratesynth
