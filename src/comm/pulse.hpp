#pragma once

#include <mpi.h>

#include <array>
#include <future>
#include <thread>

#include "ratesynth/comm/session.hpp"

namespace ratesynth::comm {

/// Finds a lost node or link, on which MPI would wait for ever. A thread of each rank tells the
/// next rank every second that it lives, however long its own work takes.
class Pulse {
 public:
  /// Collective, as the destructor is. It needs MPI_THREAD_MULTIPLE.
  Pulse(int64_t most_silent_seconds, SilenceHandler on_silence);
  Pulse(const Pulse&) = delete;
  Pulse& operator=(const Pulse&) = delete;
  ~Pulse();

 private:
  void send(int tag) const;
  void beat(int64_t most_silent_seconds, const SilenceHandler& on_silence);

  MPI_Comm ring_ = MPI_COMM_NULL;
  int next_ = 0;
  int previous_ = 0;
  std::array<char, MPI_MAX_PROCESSOR_NAME> previous_host_{};
  std::promise<void> end_;
  std::future<void> has_ended_ = end_.get_future();
  std::thread thread_;
};

}  // namespace ratesynth::comm
