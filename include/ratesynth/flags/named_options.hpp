#pragma once

#include "ratesynth/flags/flags.hpp"

// The flags as Python and the C++ library take them: by names such as "test_fraction".
namespace ratesynth::flags {

/// A switch is "true" or "false", or "yes" or "no".
using NamedOptions = std::map<std::string, std::string>;

/// Those of `fit`, but for where it saves.
std::vector<Flag> fit_options();
/// Those of `generate`, but for where it writes.
std::vector<Flag> dataset_options();
std::vector<Flag> generate_options();
std::vector<Flag> evaluate_options();

pipeline::FitRequest fit_request(const std::string& source, const NamedOptions& options);
/// For users who are not stored.
pipeline::DatasetRequest dataset_request(const NamedOptions& options);
/// For a folder.
pipeline::DatasetRequest generate_request(const NamedOptions& options);
pipeline::EvaluateRequest evaluate_request(const std::string& source, const NamedOptions& options,
                                           Log& log);

/// An `OptionSpeller`: `test_fraction=0.2`.
std::string as_keyword(std::string_view name, std::string_view value);

}  // namespace ratesynth::flags
