#include "support/thread_ranks.hpp"

#include <algorithm>
#include <barrier>
#include <deque>
#include <exception>
#include <thread>

#include "ratesynth/core/range.hpp"

namespace ratesynth::test {
namespace {

constexpr int ranks_on_a_node = 2;

struct Meeting {
  explicit Meeting(int size) : gate(size), offers(size) {}
  std::barrier<> gate;
  std::vector<const void*> offers;
};

class ThreadRank final : public Collective {
 public:
  ThreadRank(Meeting& meeting, int rank, ThreadRank* node)
      : meeting_(meeting), rank_(rank), node_(node != nullptr ? node : this) {}

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(meeting_.offers.size()); }
  Collective& node() override { return *node_; }
  Traffic traffic() const override { return traffic_; }

  void allreduce(std::span<int64_t> values, Reduction reduction) override {
    traffic_.bytes += std::ssize(std::as_bytes(values));
    meet(std::vector(values.begin(), values.end()), [&](int other, const auto& theirs) {
      for (size_t i = 0; other != rank_ && i < values.size(); ++i) {
        // Sums across nodes wrap around.
        if (reduction == Reduction::sum)
          __builtin_add_overflow(values[i], theirs.at(i), &values[i]);
        if (reduction == Reduction::min) values[i] = std::min(values[i], theirs.at(i));
        if (reduction == Reduction::max) values[i] = std::max(values[i], theirs.at(i));
      }
    });
  }
  void broadcast(std::span<std::byte> bytes, int root) override {
    meet(bytes, [&](int other, auto theirs) {
      if (other == root && root != rank_) std::copy(theirs.begin(), theirs.end(), bytes.begin());
    });
  }
  void allgather(std::span<const std::byte> mine, std::span<std::byte> all,
                 std::span<const int64_t> offsets) override {
    meet(mine, [&](int other, auto theirs) {
      std::copy(theirs.begin(), theirs.end(), all.begin() + offsets[other]);
    });
  }
  void transpose(std::span<int64_t> counts) override {
    meet(std::vector(counts.begin(), counts.end()),
         [&](int other, const auto& theirs) { counts[other] = theirs.at(rank_); });
  }
  void alltoall(std::span<const std::byte> sent, std::span<const int64_t> sent_offsets,
                std::span<std::byte> received, std::span<const int64_t> received_offsets) override {
    received_bytes += std::ssize(received);
    traffic_.bytes += std::ssize(sent);
    meet(std::pair(sent.begin(), sent_offsets), [&](int other, const auto& theirs) {
      const auto& [bytes, offsets] = theirs;
      std::copy(bytes + offsets[rank_], bytes + offsets[rank_ + 1],
                received.begin() + received_offsets[other]);
    });
  }
  std::shared_ptr<uint32_t> allocate_on_node(int64_t count) override {
    std::shared_ptr<uint32_t> shared;
    node_->meet(SingleRank().allocate_on_node(count), [&](int other, const auto& theirs) {
      if (other == 0) shared = theirs;
    });
    return shared;
  }
  void sum_across_nodes(std::span<uint64_t> values) override {
    barrier(*this);
    const bool leads = node_->rank() == 0;
    std::vector<int64_t> sums(values.size());
    if (leads) std::copy(values.begin(), values.end(), sums.begin());
    allreduce(sums, Reduction::sum);
    if (leads) std::copy(sums.begin(), sums.end(), values.begin());
    barrier(*this);
  }

  int64_t received_bytes = 0;

 private:
  /// Shows `offer` to every rank, and calls `read(rank, offer)` with each of theirs.
  template <class Offer, class Read>
  void meet(const Offer& offer, Read read) {
    ++traffic_.calls;
    meeting_.offers[rank_] = &offer;
    meeting_.gate.arrive_and_wait();
    for (int other = 0; other < size(); ++other) {
      read(other, *static_cast<const Offer*>(meeting_.offers[other]));
    }
    meeting_.gate.arrive_and_wait();
  }

  Meeting& meeting_;
  int rank_;
  ThreadRank* node_;
  Traffic traffic_;
};

}  // namespace

int64_t bytes_received_in_exchanges(const Collective& ranks) {
  return dynamic_cast<const ThreadRank&>(ranks).received_bytes;
}

void on_ranks(int size, const std::function<void(Collective&)>& work) {
  Meeting job(size);
  std::deque<Meeting> nodes;
  for (int first = 0; first < size; first += ranks_on_a_node) {
    nodes.emplace_back(std::min(ranks_on_a_node, size - first));
  }
  std::vector<std::exception_ptr> failures(size);
  std::vector<std::thread> threads;
  threads.reserve(size);
  for (int rank = 0; rank < size; ++rank) {
    threads.emplace_back([&, rank] {
      ThreadRank node(nodes[rank / ranks_on_a_node], rank % ranks_on_a_node, nullptr);
      ThreadRank ranks(job, rank, &node);
      try {
        work(ranks);
      } catch (...) {
        failures[rank] = std::current_exception();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace ratesynth::test
