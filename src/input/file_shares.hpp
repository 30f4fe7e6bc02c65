#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "input/parsed_rows.hpp"
#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/log.hpp"

namespace ratesynth::input {

struct ParsedShare {
  ParsedRows rows;
  /// On every rank.
  Description first_file;
};

/// Collective. Lays the files end to end and parses an even share of their bytes on each rank.
ParsedShare parse_share(Collective& ranks, const std::vector<std::filesystem::path>& files,
                        const ReadOptions& options, Log& log);

}  // namespace ratesynth::input
