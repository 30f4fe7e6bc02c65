#pragma once

#include "cli/command.hpp"
#include "ratesynth/pipeline/plan.hpp"

namespace ratesynth::cli {

/// "1,000 users, 50 items and 9,876 interactions in 2 shards (1.2 MB)", of the shards it lists.
std::string totals_text(const store::Manifest& manifest);

/// Writes the dataset, or with --dry-run forecasts it, and prints the outcome.
ExitStatus make_dataset(const model::Model& model, const pipeline::DatasetRequest& request,
                        const Arguments& arguments, Job& job);

/// What the dataset flags ask for. With `--out -` it has no folder.
pipeline::DatasetRequest output_request(Arguments arguments);
/// To standard output, until its reader has had enough.
void stream_users(const model::Model& model, const store::DatasetTarget& target,
                  std::optional<double> pace, Job& job);

}  // namespace ratesynth::cli
