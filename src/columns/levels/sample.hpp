#pragma once

#include "ratesynth/model/column_model.hpp"

namespace ratesynth::columns {

/// Collective. Whole real users with about so many entries, with their clusters, columns and
/// attributes. The same on every rank.
UserBlock gather_users(Collective& ranks, const Reference& reference, const model::Fit& so_far,
                       int64_t entries);

/// Synthetic users with the sample's clusters and degrees, and all that is fitted so far.
UserBlock users_like(const UserBlock& sample, const model::Model& model);

}  // namespace ratesynth::columns
