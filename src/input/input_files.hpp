#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "ratesynth/core/collective.hpp"

namespace ratesynth::input {

/// The size given to a pipe. Only rank 0 is sure to have it open.
constexpr int64_t pipe_bytes = 0;

struct InputFile {
  std::filesystem::path path;
  int64_t bytes = 0;
  /// One of a folder's parts, any of which may hold no rows.
  bool is_part = false;
};

/// Collective. The files that `paths` name, with each folder's parts in its place. Rank 0 looks.
std::vector<InputFile> list_files(Collective& ranks,
                                  const std::vector<std::filesystem::path>& paths);

}  // namespace ratesynth::input
