#pragma once

#include "ratesynth/cluster/kmeans.hpp"
#include "ratesynth/core/errors.hpp"
#include "ratesynth/model/fit.hpp"

// What `fit` and `validate` hand over to each method, and what the methods share.

namespace ratesynth::model {

// Collective. `model` comes with the reference's totals, its item ids, the seed and the rating
// scale; the method calls `record_clusters` and sets `tastes`. Explicit options fit the reference.
void fit_paper(Collective& ranks, const Reference& reference, const FitOptions& options,
               Model& model, Log& log);
void fit_latent(Collective& ranks, const Reference& reference, const FitOptions& options,
                Model& model, Log& log);

/// Collective. Sets the model's cluster sizes, degree histograms, iterations and inertia.
void record_clusters(Collective& ranks, const Reference& reference,
                     const cluster::Clustering& clustering, Model& model);

/// This rank's users, by cluster.
std::vector<std::vector<int64_t>> members_of(const cluster::Clustering& clustering);

// Called once the rest of the model is known to be valid.
void validate_tastes(const PaperTastes& tastes, const Model& model);
void validate_tastes(const LatentTastes& tastes, const Model& model);

}  // namespace ratesynth::model
