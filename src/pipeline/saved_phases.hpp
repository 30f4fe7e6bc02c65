#pragma once

#include <filesystem>

#include "ratesynth/model/method.hpp"

// A long fit saves each phase in a hidden folder beside its model. That holds real users' data.
namespace ratesynth::pipeline {

/// Collective. It keeps references to the ranks and the log.
model::Resumable saving_phases(Collective& ranks, const Reference& reference,
                               const model::Method& method, const model::FitOptions& options,
                               const std::filesystem::path& model_path, Log& log);

void remove_saved_phases(const std::filesystem::path& model_path, Log& log);

}  // namespace ratesynth::pipeline
