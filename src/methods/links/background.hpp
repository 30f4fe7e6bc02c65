#pragma once

#include "methods/links/tastes.hpp"
#include "ratesynth/sampling/alias_rows.hpp"

namespace ratesynth::methods::links {

/// A row for each cluster: the embeddings, by their rates for its mean taste.
sampling::AliasRows embeddings_by_cluster(const Model& model, const latent::Tastes& background);

}  // namespace ratesynth::methods::links
