#pragma once

#include "methods/links/link_model.hpp"
#include "ratesynth/sampling/alias_rows.hpp"

namespace ratesynth::methods::links {

/// A row for each cluster: the embeddings, by their rates for its mean vector.
sampling::AliasRows embeddings_by_cluster(const Model& model,
                                          const factors::FactorModel& background);

}  // namespace ratesynth::methods::links
