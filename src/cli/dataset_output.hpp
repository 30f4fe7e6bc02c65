#pragma once

#include "cli/command.hpp"
#include "ratesynth/pipeline/plan.hpp"

namespace ratesynth::cli {

/// "1,000 users, 50 items and 9,876 interactions in 2 shards (1.2 MB)", of the shards it lists.
std::string totals_text(const store::Manifest& manifest);

/// Writes the dataset, or with --dry-run forecasts it, and prints the outcome.
ExitStatus make_dataset(const model::Model& model, const pipeline::DatasetRequest& request,
                        const Arguments& arguments, Job& job);

}  // namespace ratesynth::cli
