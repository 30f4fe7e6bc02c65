#include "ratesynth/core/collective.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/huge_pages.hpp"

namespace ratesynth {

void SingleRank::allgather(std::span<const std::byte> mine, std::span<std::byte> all,
                           std::span<const int64_t>) {
  std::copy(mine.begin(), mine.end(), all.begin());
}

void SingleRank::alltoall(std::span<const std::byte> sent, std::span<const int64_t>,
                          std::span<std::byte> received, std::span<const int64_t>) {
  std::copy_n(sent.begin(), received.size(), received.begin());
}

std::shared_ptr<uint32_t> SingleRank::allocate_on_node(int64_t count) {
  const auto table = std::make_shared<LookupTable<uint32_t>>(count);
  return {table, table->data()};
}

void agree(Collective& ranks, const std::function<void()>& work) {
  // The first letter carries the kind of error to the other ranks.
  std::string failure;
  try {
    work();
  } catch (const Error& error) {
    failure = static_cast<char>(error.kind()) + std::string(error.what());
  }
  const auto speaker = reduce(ranks, failure.empty() ? ranks.size() : ranks.rank(), Reduction::min);
  if (speaker == ranks.size()) return;
  const std::string host = host_prefix(ranks);
  if (!failure.empty() && failure.front() != static_cast<char>(ErrorKind::usage)) {
    failure.insert(1, host);
  }
  share_from(ranks, failure, static_cast<int>(speaker));
  throw Error(failure.substr(1), static_cast<ErrorKind>(failure.front()));
}

void on_root(Collective& ranks, const std::function<void()>& work) {
  agree(ranks, [&] {
    if (ranks.rank() == 0) work();
  });
}

std::string host_prefix(Collective& ranks) {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  const std::string own = name.data();
  std::string first = own;
  share_from(ranks, first);
  return reduce(ranks, own == first ? 0 : 1) > 0 ? "on " + own + ": " : "";
}

void barrier(Collective& ranks) { reduce(ranks, 0); }

int64_t reduce(Collective& ranks, int64_t value, Reduction reduction) {
  ranks.allreduce({&value, 1}, reduction);
  return value;
}

std::vector<int64_t> gather_offsets(Collective& ranks, int64_t count) {
  std::vector<int64_t> counts(ranks.size());
  counts[ranks.rank()] = count;
  ranks.allreduce(counts, Reduction::sum);
  return offsets_of(counts);
}

std::vector<int64_t> offsets_of(std::span<const int64_t> counts) {
  std::vector<int64_t> offsets(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), offsets.begin() + 1);
  return offsets;
}

std::vector<int64_t> offsets_in_bytes(std::vector<int64_t> offsets, size_t element_bytes) {
  for (int64_t& offset : offsets) offset *= static_cast<int64_t>(element_bytes);
  return offsets;
}

}  // namespace ratesynth
