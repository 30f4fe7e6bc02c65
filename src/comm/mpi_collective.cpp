#include "comm/mpi_collective.hpp"

#include <fmt/format.h>
#include <mpi.h>
#include <sys/shm.h>

#include <cerrno>
#include <cstring>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/huge_pages.hpp"
#include "ratesynth/core/machine.hpp"
#include "ratesynth/core/range.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::comm {
namespace {

MPI_Comm split(MPI_Comm parent, int colour) {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(parent, colour, 0, &part);
  return part;
}

MPI_Comm node_of(MPI_Comm parent, int ranks_sharing_memory) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(parent, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  if (ranks_sharing_memory == 0) return node;
  int rank = 0;
  MPI_Comm_rank(node, &rank);
  MPI_Comm part = split(node, rank / ranks_sharing_memory);
  MPI_Comm_free(&node);
  return part;
}

/// Adds one collective to the traffic, for as long as it lives.
class Visit {
 public:
  Visit(Traffic& traffic, size_t bytes) : traffic_(traffic) {
    ++traffic.calls;
    traffic.bytes += static_cast<int64_t>(bytes);
    traffic.nanoseconds -= processor_nanoseconds();
  }
  ~Visit() { traffic_.nanoseconds += processor_nanoseconds(); }

 private:
  Traffic& traffic_;
};

/// Owns a communicator. MPI's default error handler ends the job, so no call here is checked.
class MpiCollective final : public Collective {
 public:
  MpiCollective(MPI_Comm owned, int64_t max_message_bytes)
      : communicator_(owned), max_message_bytes_(max_message_bytes) {
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &size_);
  }
  /// Collective. All ranks, with their nodes.
  explicit MpiCollective(const SessionOptions& options)
      : MpiCollective(split(MPI_COMM_WORLD, 0), options.max_message_bytes) {
    node_ = std::make_unique<MpiCollective>(node_of(communicator_, options.ranks_sharing_memory),
                                            max_message_bytes_);
    leaders_ = split(communicator_, node_->rank() == 0 ? 0 : MPI_UNDEFINED);
  }
  ~MpiCollective() override {
    if (leaders_ != MPI_COMM_NULL) MPI_Comm_free(&leaders_);
    MPI_Comm_free(&communicator_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  Collective& node() override { return node_ ? *node_ : *this; }
  Traffic traffic() const override {
    return {traffic_.calls, traffic_.bytes,
            traffic_.nanoseconds + (node_ ? node_->traffic_.nanoseconds : 0)};
  }

  void allreduce(std::span<int64_t> values, Reduction reduction) override {
    const Visit visit(traffic_, values.size_bytes());
    MPI_Op operation = MPI_SUM;
    if (reduction != Reduction::sum) operation = reduction == Reduction::min ? MPI_MIN : MPI_MAX;
    in_pieces({0, std::ssize(values)}, sizeof(int64_t), [&](int64_t first, int count) {
      MPI_Allreduce(MPI_IN_PLACE, &values[first], count, MPI_INT64_T, operation, communicator_);
    });
  }

  void broadcast(std::span<std::byte> bytes, int root) override {
    const Visit visit(traffic_, bytes.size());
    in_pieces({0, std::ssize(bytes)}, 1, [&](int64_t first, int count) {
      MPI_Bcast(&bytes[first], count, MPI_BYTE, root, communicator_);
    });
  }

  void allgather(std::span<const std::byte> mine, std::span<std::byte> all,
                 std::span<const int64_t> offsets) override {
    const Visit visit(traffic_, all.size());
    std::copy(mine.begin(), mine.end(), all.begin() + offsets[rank_]);
    std::vector<int> counts(size_);
    std::vector<int> starts(size_);
    in_pieces({0, std::ssize(all)}, 1, [&](int64_t first, int count) {
      for (int other = 0; other < size_; ++other) {
        const Range part = overlap({offsets[other], offsets[other + 1]}, {first, first + count});
        counts[other] = static_cast<int>(part.size());
        starts[other] = static_cast<int>(std::min<int64_t>(part.begin - first, count));
      }
      MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, &all[first], counts.data(), starts.data(), MPI_BYTE,
                     communicator_);
    });
  }

  void transpose(std::span<int64_t> counts) override {
    const Visit visit(traffic_, counts.size_bytes());
    const std::vector<int64_t> sent(counts.begin(), counts.end());
    MPI_Alltoall(sent.data(), 1, MPI_INT64_T, counts.data(), 1, MPI_INT64_T, communicator_);
  }

  // Messages between pairs, since MPI_Alltoallv's displacements are `int` too. Empty ones are
  // skipped.
  void alltoall(std::span<const std::byte> sent, std::span<const int64_t> sent_offsets,
                std::span<std::byte> received, std::span<const int64_t> received_offsets) override {
    const Visit visit(traffic_, sent.size());
    std::vector<MPI_Request> requests;
    for (int step = 0; step < size_; ++step) {
      const int from = (rank_ + size_ - step) % size_;
      in_pieces({received_offsets[from], received_offsets[from + 1]}, 1, [&](int64_t first, int n) {
        MPI_Irecv(&received[first], n, MPI_BYTE, from, 0, communicator_, &requests.emplace_back());
      });
      const int to = (rank_ + step) % size_;
      in_pieces({sent_offsets[to], sent_offsets[to + 1]}, 1, [&](int64_t first, int n) {
        MPI_Isend(&sent[first], n, MPI_BYTE, to, 0, communicator_, &requests.emplace_back());
      });
    }
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  }

  // System V memory rather than an MPI window: freeing a window is collective, which would hang a
  // rank that unwinds alone, and a window needs room in /dev/shm, which containers keep small.
  std::shared_ptr<uint32_t> allocate_on_node(int64_t count) override {
    Collective& neighbours = node();
    const size_t bytes = table_bytes(count * int64_t{sizeof(uint32_t)});
    const bool leads = neighbours.rank() == 0;
    const auto segment = static_cast<int>(
        reduce(neighbours, leads ? shmget(IPC_PRIVATE, bytes, IPC_CREAT | 0600) : 0));

    std::shared_ptr<uint32_t> memory;
    agree(*this, [&] {
      void* address = segment < 0 ? nullptr : shmat(segment, free_huge_address(bytes), SHM_REMAP);
      const int cause = errno;
      // Marked at once, so it goes with its last user however they end. Linux still lets others
      // join.
      if (leads) shmctl(segment, IPC_RMID, nullptr);
      if (segment < 0 || reinterpret_cast<intptr_t>(address) == -1) {
        throw Error(fmt::format("cannot share {} of memory within a node: {}",
                                byte_size(static_cast<double>(bytes)), std::strerror(cause)));
      }
      memory.reset(static_cast<uint32_t*>(address), shmdt);
      const Range pages =
          even_share(static_cast<int64_t>(bytes) / huge_page, neighbours.size(), neighbours.rank());
      for (int64_t page = pages.begin; page < pages.end; ++page)
        make_huge_page(static_cast<char*>(address) + page * huge_page);
    });
    return memory;
  }

  void sum_across_nodes(std::span<uint64_t> words) override {
    barrier(node());
    if (const Visit visit(traffic_, node().size() < size_ ? words.size_bytes() : 0);
        leaders_ != MPI_COMM_NULL && node().size() < size_) {
      in_pieces({0, std::ssize(words)}, sizeof(uint64_t), [&](int64_t first, int count) {
        MPI_Allreduce(MPI_IN_PLACE, &words[first], count, MPI_UINT64_T, MPI_SUM, leaders_);
      });
    }
    barrier(node());
  }

 private:
  /// Calls `call(first, count)` on pieces of `whole` that each fit one message.
  template <class Call>
  void in_pieces(Range whole, size_t element_bytes, Call call) const {
    const int64_t step = max_message_bytes_ / static_cast<int64_t>(element_bytes);
    for (int64_t first = whole.begin; first < whole.end; first += step) {
      call(first, static_cast<int>(std::min(step, whole.end - first)));
    }
  }

  MPI_Comm communicator_;
  int64_t max_message_bytes_;
  int rank_ = 0;
  int size_ = 1;
  Traffic traffic_;
  std::unique_ptr<MpiCollective> node_;
  /// The first rank of each node; null on the others.
  MPI_Comm leaders_ = MPI_COMM_NULL;
};

}  // namespace

std::unique_ptr<Collective> mpi_world(const SessionOptions& options) {
  return std::make_unique<MpiCollective>(options);
}

}  // namespace ratesynth::comm
