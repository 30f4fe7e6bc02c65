#pragma once

#include "ratesynth/flags/arguments.hpp"
#include "ratesynth/pipeline/evaluate.hpp"
#include "ratesynth/pipeline/plan.hpp"

// The options of the commands, of Python and of the C++ library, each group with what it asks of
// the pipeline. Messages and help name an option through `option`, for each front end to spell.
namespace ratesynth::flags {

FlagGroup input_flags();
pipeline::Source source_of(const Arguments& arguments);

FlagGroup fit_flags();
/// With the source, and without a path for the model.
pipeline::FitRequest fit_request(const Arguments& arguments);

FlagGroup dataset_flags();
/// Without "out", it asks for users who are not stored.
pipeline::DatasetRequest dataset_request(const Arguments& arguments);
std::optional<store::Part> part_of(const Arguments& arguments);

std::vector<FlagGroup> evaluate_flags();
pipeline::EvaluateRequest evaluate_request(const Arguments& arguments, Log& log);
/// Those that differ from one judged model to the next.
inline const std::set<std::string> judged_model_flags{"method", "clusters", "min-cluster-size",
                                                      "min-support"};

Flag seed_flag();
uint64_t seed_of(const Arguments& arguments);

/// The entry of the table of methods or formats that `flag` names, or else the first.
template <class Entry>
const Entry* chosen(const Arguments& arguments, std::string_view flag,
                    std::span<const Entry* const> table) {
  std::vector<std::string_view> names;
  for (const Entry* entry : table) names.push_back(entry->name);
  return table[arguments.choice(flag, names).value_or(0)];
}

}  // namespace ratesynth::flags
