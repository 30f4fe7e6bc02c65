#pragma once

#include <vector>

#include "input/input_files.hpp"
#include "input/parsed_rows.hpp"
#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/log.hpp"

namespace ratesynth::input {

struct ParsedShare {
  ParsedRows rows;
  /// On every rank.
  Description first_file;
};

/// Collective. Gives every rank the description of the first that has one.
void share_first_description(Collective& ranks, Description& description);

/// Collective. Lays the files end to end and parses an even share of their bytes on each rank.
ParsedShare parse_share(Collective& ranks, const std::vector<InputFile>& files,
                        const ReadOptions& options, Log& log);

}  // namespace ratesynth::input
