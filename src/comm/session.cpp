#include "ratesynth/comm/session.hpp"

#include <array>
#include <cstdlib>
#include <optional>
#include <thread>

#include "comm/mpi_collective.hpp"

namespace ratesynth::comm {
namespace {

bool is_under_a_launcher() {
  // Open MPI, PMIx (srun --mpi=pmix), PMI (MPICH, Intel MPI, srun --mpi=pmi2), MVAPICH and Cray.
  constexpr std::array rank_variables{"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                      "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "ALPS_APP_PE"};
  // A plain srun sets none of those, and its tasks must not each take themselves for the whole job.
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return (tasks != nullptr && std::string_view(tasks) != "1") ||
         std::ranges::any_of(rank_variables, [](const char* name) { return std::getenv(name); });
}

}  // namespace

struct Session::Mpi {
  explicit Mpi(const SessionOptions& options) {
    MPI_Init(nullptr, nullptr);
    ranks.emplace(MPI_COMM_WORLD, options);
  }
  ~Mpi() {
    ranks.reset();
    MPI_Finalize();
  }

  std::optional<MpiCollective> ranks;
};

Session::Session(const SessionOptions& options)
    : mpi_(is_under_a_launcher() ? std::make_unique<Mpi>(options) : nullptr) {}

Session::~Session() = default;

Collective& Session::ranks() {
  if (mpi_) return *mpi_->ranks;
  return alone_;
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
