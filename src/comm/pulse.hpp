#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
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
  /// False once the job has ended.
  bool wait_a_second() const;
  void beat();
  void watch(int64_t most_silent_seconds, const SilenceHandler& on_silence);

  MPI_Comm ring_ = MPI_COMM_NULL;
  int next_ = 0;
  int previous_ = 0;
  std::array<char, MPI_MAX_PROCESSOR_NAME> previous_host_{};
  std::promise<void> end_;
  std::shared_future<void> has_ended_ = end_.get_future();
  std::atomic<int64_t> silent_seconds_ = 0;
  std::thread beater_;
  /// It never calls MPI, in which the beater may stick when a link goes down.
  std::thread watcher_;
};

}  // namespace ratesynth::comm
