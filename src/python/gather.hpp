#pragma once

#include "ratesynth/pipeline/user_source.hpp"

namespace ratesynth::python {

struct Gathered {
  /// The training part, and then any held-out one.
  std::vector<Events> parts;
  Columns attributes = {};
};

/// Joins the attributes of `users`, and their rows or events unless `as_events` is unset, into
/// arrays of their own. It calls `between_blocks`, which may throw to stop it.
Gathered gather(const pipeline::UserSource& source, const pipeline::UserSource::Reader& reader,
                Range users, std::optional<bool> as_events,
                const std::function<void()>& between_blocks);

}  // namespace ratesynth::python
