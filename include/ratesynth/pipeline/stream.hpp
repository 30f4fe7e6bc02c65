#pragma once

#include "ratesynth/pipeline/plan.hpp"

namespace ratesynth::pipeline {

/// Refuses what one stream of text cannot hold.
void check_streamable(const DatasetRequest& request);

/// Writes the users of the target's part to standard output, in order. It is not collective.
void stream_dataset(const model::Model& model, const store::DatasetTarget& target, Log& log);

}  // namespace ratesynth::pipeline
