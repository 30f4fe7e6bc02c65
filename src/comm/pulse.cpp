#include "comm/pulse.hpp"

#include <fmt/format.h>

namespace ratesynth::comm {
namespace {

constexpr int beat_tag = 0;
constexpr int farewell_tag = 1;

}  // namespace

Pulse::Pulse(int64_t most_silent_seconds, SilenceHandler on_silence) {
  MPI_Comm_dup(MPI_COMM_WORLD, &ring_);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(ring_, &rank);
  MPI_Comm_size(ring_, &size);
  next_ = (rank + 1) % size;
  previous_ = (rank + size - 1) % size;
  int length = 0;
  MPI_Get_processor_name(previous_host_.data(), &length);
  MPI_Sendrecv_replace(previous_host_.data(), MPI_MAX_PROCESSOR_NAME, MPI_CHAR, next_, beat_tag,
                       previous_, beat_tag, ring_, MPI_STATUS_IGNORE);
  beater_ = std::thread(&Pulse::beat, this);
  watcher_ = std::thread(&Pulse::watch, this, most_silent_seconds, std::move(on_silence));
}

Pulse::~Pulse() {
  MPI_Barrier(ring_);
  end_.set_value();
  beater_.join();
  watcher_.join();
  // Messages arrive in order, so none is left under way.
  send(farewell_tag);
  MPI_Status status{};
  while (status.MPI_TAG != farewell_tag)
    MPI_Recv(nullptr, 0, MPI_BYTE, previous_, MPI_ANY_TAG, ring_, &status);
  MPI_Barrier(ring_);
  MPI_Comm_free(&ring_);
}

void Pulse::send(int tag) const {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(nullptr, 0, MPI_BYTE, next_, tag, ring_, &request);
  MPI_Request_free(&request);
}

bool Pulse::wait_a_second() const {
  return has_ended_.wait_for(std::chrono::seconds(1)) == std::future_status::timeout;
}

void Pulse::beat() {
  const auto take_beat = [&] {
    int has_come = 0;
    // The first probe may only move MPI on.
    for (int probe = 0; probe < 2 && has_come == 0; ++probe)
      MPI_Iprobe(previous_, beat_tag, ring_, &has_come, MPI_STATUS_IGNORE);
    if (has_come != 0)
      MPI_Recv(nullptr, 0, MPI_BYTE, previous_, beat_tag, ring_, MPI_STATUS_IGNORE);
    return has_come != 0;
  };
  while (wait_a_second()) {
    send(beat_tag);
    while (take_beat()) silent_seconds_ = 0;
  }
}

// Silence is counted in steps, so a job that is suspended as a whole is not lost.
void Pulse::watch(int64_t most_silent_seconds, const SilenceHandler& on_silence) {
  while (wait_a_second()) {
    const int64_t silent = ++silent_seconds_;
    if (silent < most_silent_seconds) continue;
    return on_silence(fmt::format(
        "rank {} on {} has been silent for {} s, so its node or the link to it is probably down",
        previous_, previous_host_.data(), silent));
  }
}

}  // namespace ratesynth::comm
