#pragma once

#include "ratesynth/core/log.hpp"
#include "ratesynth/store/time_sort.hpp"

namespace ratesynth::pipeline {

/// The same events. With a `pace`, none before it is due: the first at once, and the rest at so
/// many times real time. It warns when whoever takes them falls behind, and keeps a reference to
/// the log.
store::EventStream paced(store::EventStream source, std::optional<double> pace, Log& log);

}  // namespace ratesynth::pipeline
