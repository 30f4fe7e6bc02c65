#pragma once

#include <chrono>
#include <limits>

#include "ratesynth/core/collective.hpp"

namespace ratesynth::comm {

class Pulse;
/// Is called on a thread of its own, and should end the process.
using SilenceHandler = std::function<void(const std::string& message)>;

struct SessionOptions {
  /// MPI counts in `int`, so longer collectives are split. Tests lower this.
  int64_t max_message_bytes = std::numeric_limits<int>::max();
  /// Treat each run of this many ranks on a node as a node of its own; 0 for real nodes. Tests use
  /// it to have several nodes on one machine.
  int ranks_sharing_memory = 0;
  /// For a rank that has not been heard for RATESYNTH_SILENCE seconds, where 0 means never.
  SilenceHandler on_silence = {};
};

/// The process's part in a job. It starts MPI only under a launcher such as mpirun or srun: alone,
/// MPI would add a third of a second and, on some login nodes, fail. With RATESYNTH_ALONE=1
/// it never does.
class Session {
 public:
  explicit Session(const SessionOptions& options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  Collective& ranks() { return mpi_ ? *mpi_ : alone_; }
  /// Throws an `Error` if the launcher announced more ranks than MPI found. Each would otherwise
  /// take itself for the whole job.
  void check_launch();
  /// Waits for every rank to call this, and says whether they did in time. It is safe while other
  /// ranks are stuck in a collective.
  bool all_arrive_within(std::chrono::seconds patience);
  /// Ends every rank.
  [[noreturn]] void abort(int status);

 private:
  int64_t announced_ranks_;
  std::unique_ptr<Collective> mpi_;
  std::unique_ptr<Pulse> pulse_;
  SingleRank alone_;
};

}  // namespace ratesynth::comm
