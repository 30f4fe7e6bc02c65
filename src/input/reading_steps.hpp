#pragma once

#include <string>

#include "input/parsed_rows.hpp"
#include "ratesynth/input/read_ratings.hpp"

// What comes before and after parsing, for files, columns in memory and datasets alike.

namespace ratesynth::input {

/// Throws a `UsageError` for options that no input could satisfy.
void check_options(const ReadOptions& options);
/// The option that asked for a timeline with order, for a message.
std::string order_option(const Timeline& timeline);

/// Collective. `name` is what errors call the input.
ReadResult build_reference(Collective& ranks, ParsedRows& parsed, const ReadOptions& options,
                           const std::string& name);

}  // namespace ratesynth::input
