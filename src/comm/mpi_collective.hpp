#pragma once

#include "ratesynth/comm/session.hpp"

namespace ratesynth::comm {

/// Collective, once MPI has started. It has a communicator of its own.
std::unique_ptr<Collective> mpi_world(const SessionOptions& options);

}  // namespace ratesynth::comm
