#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "ratesynth/core/buffer.hpp"

namespace ratesynth {

enum class Reduction { sum, min, max };

/// What this rank has put into collectives so far.
struct Traffic {
  int64_t calls = 0;
  int64_t bytes = 0;
  /// Of processor time within them, the node's too. MPI spends it on waiting.
  int64_t nanoseconds = 0;
};

/// The ranks of a job. Every method but `rank`, `size`, `node` and `traffic` is collective, and
/// takes buffers of any length. Only integers are reduced: a floating-point sum would depend on
/// the number of ranks (see fixed_point.hpp).
class Collective {
 public:
  virtual ~Collective() = default;
  virtual int rank() const = 0;
  virtual int size() const = 0;

  virtual void allreduce(std::span<int64_t> values, Reduction reduction) = 0;
  virtual void broadcast(std::span<std::byte> bytes, int root) = 0;
  /// Rank r's `mine` lands in `all`, from `offsets[r]` to `offsets[r + 1]`, on every rank.
  virtual void allgather(std::span<const std::byte> mine, std::span<std::byte> all,
                         std::span<const int64_t> offsets) = 0;
  /// Swaps `counts[r]` for the `counts[rank()]` of rank r.
  virtual void transpose(std::span<int64_t> counts) = 0;
  /// Sends rank r the part of `sent` from `sent_offsets[r]` to `sent_offsets[r + 1]`.
  virtual void alltoall(std::span<const std::byte> sent, std::span<const int64_t> sent_offsets,
                        std::span<std::byte> received,
                        std::span<const int64_t> received_offsets) = 0;

  /// The ranks that share memory with this one.
  virtual Collective& node() = 0;
  /// Zeroed memory of which each node has one copy. Order accesses with `barrier(node())`.
  virtual std::shared_ptr<uint32_t> allocate_on_node(int64_t count) = 0;
  /// Sums the nodes' copies of memory from `allocate_on_node`, after all writes to them so far.
  /// That also sums narrower counts, and joins bytes that only one node has set.
  virtual void sum_across_nodes(std::span<uint64_t> words) = 0;

  virtual Traffic traffic() const { return {}; }
};

/// A job of one rank, without MPI.
class SingleRank : public Collective {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  void allreduce(std::span<int64_t>, Reduction) override {}
  void broadcast(std::span<std::byte>, int) override {}
  void allgather(std::span<const std::byte> mine, std::span<std::byte> all,
                 std::span<const int64_t> offsets) override;
  void transpose(std::span<int64_t>) override {}
  void alltoall(std::span<const std::byte> sent, std::span<const int64_t> sent_offsets,
                std::span<std::byte> received, std::span<const int64_t> received_offsets) override;
  Collective& node() override { return *this; }
  std::shared_ptr<uint32_t> allocate_on_node(int64_t count) override;
  void sum_across_nodes(std::span<uint64_t>) override {}
};

// Everything below is collective.

/// The failure protocol. Runs `work`, which must hold no collective. If it throws an `Error` on any
/// rank, every rank throws the error of the lowest such rank, after that rank's `host_prefix`.
void agree(Collective& ranks, const std::function<void()>& work);
/// `agree`, with the work done by rank 0 alone.
void on_root(Collective& ranks, const std::function<void()>& work);
/// "on node7: " in a job of several hosts, which may see different files. Otherwise nothing.
std::string host_prefix(Collective& ranks);

void barrier(Collective& ranks);
int64_t reduce(Collective& ranks, int64_t value, Reduction reduction = Reduction::sum);
/// The running totals of each rank's `count`: `size() + 1` entries from 0.
std::vector<int64_t> gather_offsets(Collective& ranks, int64_t count);
/// 0 and the running totals of `counts`.
std::vector<int64_t> offsets_of(std::span<const int64_t> counts);
std::vector<int64_t> offsets_in_bytes(std::vector<int64_t> offsets, size_t element_bytes);

/// Values from all ranks in rank order; rank r's lie from `offsets[r]` to `offsets[r + 1]`.
template <class T>
struct ByRank {
  Buffer<T> values;
  std::vector<int64_t> offsets;

  std::span<const T> from(int rank) const {
    return {values.data() + offsets[rank], values.data() + offsets[rank + 1]};
  }
};

/// Every rank's values, on every rank. `Values` is a contiguous range of plain data.
template <class Values>
ByRank<typename Values::value_type> gather_all(Collective& ranks, const Values& mine) {
  ByRank<typename Values::value_type> all{{}, gather_offsets(ranks, std::ssize(mine))};
  all.values.resize(all.offsets.back());
  ranks.allgather(std::as_bytes(std::span(mine)), std::as_writable_bytes(std::span(all.values)),
                  offsets_in_bytes(all.offsets, sizeof(all.values[0])));
  return all;
}

/// Sends the first `counts[0]` values to rank 0, the next `counts[1]` to rank 1, and so on.
template <class Values>
ByRank<typename Values::value_type> exchange(Collective& ranks, const Values& sent,
                                             std::vector<int64_t> counts) {
  constexpr size_t element_bytes = sizeof(typename Values::value_type);
  const auto sent_offsets = offsets_in_bytes(offsets_of(counts), element_bytes);
  ranks.transpose(counts);
  ByRank<typename Values::value_type> received{{}, offsets_of(counts)};
  received.values.resize(received.offsets.back());
  ranks.alltoall(std::as_bytes(std::span(sent)), sent_offsets,
                 std::as_writable_bytes(std::span(received.values)),
                 offsets_in_bytes(received.offsets, element_bytes));
  return received;
}

/// Makes a vector or string on every rank equal to the root's.
template <class Values>
void share_from(Collective& ranks, Values& values, int root = 0) {
  int64_t count = std::ssize(values);
  ranks.broadcast(std::as_writable_bytes(std::span(&count, 1)), root);
  values.resize(count);
  ranks.broadcast(std::as_writable_bytes(std::span(values)), root);
}

}  // namespace ratesynth
