#pragma once

#include "ratesynth/core/log.hpp"
#include "ratesynth/core/reference.hpp"
#include "ratesynth/model/link_counts.hpp"

namespace ratesynth::methods::links {

using model::CountedLinks;

/// Collective. The links between items that the same users have.
CountedLinks count_shared_users(Collective& ranks, const Reference& reference,
                                std::span<const int64_t> item_counts, int64_t min_support,
                                uint64_t seed, Log& log);

}  // namespace ratesynth::methods::links
