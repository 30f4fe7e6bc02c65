#pragma once

#include "ratesynth/pipeline/user_source.hpp"

namespace ratesynth::python {

/// Rows or events of many users, in arrays of their own.
struct Gathered {
  Events training;
  Events held_out;
};

/// Joins the blocks of `users`, and calls `between_blocks`, which may throw to stop it.
Gathered gather(const pipeline::UserSource& source, const pipeline::UserSource::Reader& reader,
                Range users, bool as_events, const std::function<void()>& between_blocks);

}  // namespace ratesynth::python
