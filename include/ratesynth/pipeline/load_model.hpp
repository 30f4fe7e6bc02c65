#pragma once

#include <filesystem>

#include "ratesynth/core/log.hpp"
#include "ratesynth/model/model.hpp"

namespace ratesynth::pipeline {

/// Collective. One rank of each node reads the file for the others, and all must find one model.
model::Model load_model(Collective& ranks, const std::filesystem::path& path, Log& log);

}  // namespace ratesynth::pipeline
