#include "ratesynth/comm/session.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

#include "comm/mpi_collective.hpp"
#include "comm/pulse.hpp"
#include "ratesynth/core/errors.hpp"

namespace ratesynth::comm {
namespace {

/// The variables in which a launcher gives a process its rank and the number of ranks.
struct Launcher {
  const char* rank;
  const char* size;
};

/// The innermost first: mpirun starts its helpers through srun, one on each node.
constexpr std::array<Launcher, 7> launchers{{{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                             {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                             {"PMI_RANK", "PMI_SIZE"},  // MPICH, Intel MPI, Flux
                                             {"", "SLURM_STEP_NUM_TASKS"},
                                             {"PMIX_RANK", ""},
                                             {"PALS_RANKID", ""},  // Cray
                                             {"ALPS_APP_PE", ""}}};

int64_t number_in(const char* variable, int64_t otherwise) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::strtoll(text, nullptr, 10) : otherwise;
}

/// The fewest ranks that the job has by its launcher's word. 0 without one.
int64_t announced_ranks() {
  if (number_in("RATESYNTH_ALONE", 0) != 0) return 0;
  for (const Launcher& launcher : launchers) {
    const int64_t ranks = std::max(number_in(launcher.size, 0), number_in(launcher.rank, -1) + 1);
    if (ranks > 0) return ranks;
  }
  return 0;
}

/// Not so the one task of a plain srun, in which MPI could fail.
bool has_a_rank() {
  return std::ranges::any_of(launchers,
                             [](const Launcher& launcher) { return std::getenv(launcher.rank); });
}

}  // namespace

Session::Session(const SessionOptions& options) : announced_ranks_(announced_ranks()) {
  if (announced_ranks_ == 0 || (announced_ranks_ == 1 && !has_a_rank())) return;
  const int64_t silence = options.on_silence ? number_in("RATESYNTH_SILENCE", 300) : 0;
  int threads = MPI_THREAD_SINGLE;
  MPI_Init_thread(nullptr, nullptr, silence > 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &threads);
  mpi_ = mpi_world(options);
  // A rank that does not beat would be taken for lost.
  const bool can_beat = silence > 0 && threads == MPI_THREAD_MULTIPLE;
  if (reduce(*mpi_, can_beat ? 0 : 1) == 0 && mpi_->size() > 1)
    pulse_ = std::make_unique<Pulse>(silence, options.on_silence);
}

Session::~Session() {
  if (!mpi_) return;
  pulse_.reset();
  mpi_.reset();
  MPI_Finalize();
}

void Session::check_launch() {
  if (ranks().size() >= announced_ranks_) return;
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> library{};
  int length = 0;
  MPI_Get_library_version(library.data(), &length);
  const std::string_view name(library.data());
  throw Error(fmt::format(
      "the launcher started {} processes, but MPI joined only {}, so they do not match. "
      "Use the mpirun of {}, or srun with a plugin that it supports, such as pmix. To "
      "run each process as a job of its own, set RATESYNTH_ALONE=1",
      announced_ranks_, ranks().size(), name.substr(0, name.find_first_of(",\n"))));
}

bool Session::all_arrive_within(std::chrono::seconds patience) {
  if (!mpi_) return true;
  // The job's own collectives use a copy of the world, so this barrier cannot meet one of them.
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  int arrived = 0;
  while (arrived == 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
  }
  return arrived != 0;
}

void Session::abort(int status) {
  if (mpi_) MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace ratesynth::comm
