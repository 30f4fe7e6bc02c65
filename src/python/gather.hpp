#pragma once

#include "ratesynth/pipeline/user_source.hpp"

namespace ratesynth::python {

/// Joins the rows or events of `users` into arrays of their own: the training part, and then any
/// held-out one. It calls `between_blocks`, which may throw to stop it.
std::vector<Events> gather(const pipeline::UserSource& source,
                           const pipeline::UserSource::Reader& reader, Range users, bool as_events,
                           const std::function<void()>& between_blocks);

}  // namespace ratesynth::python
