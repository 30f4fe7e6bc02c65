#pragma once

#include "ratesynth/core/vocabulary.hpp"
#include "ratesynth/store/manifest.hpp"

namespace ratesynth::store {

void write_items(const std::filesystem::path& path, const DatasetPlan& plan, const Vocabulary& ids);
/// The ids are checked against the plan's checksum. Errors do not name the file.
Vocabulary read_items(const std::filesystem::path& path, const DatasetPlan& plan);

}  // namespace ratesynth::store
