#pragma once

#include <functional>

#include "ratesynth/core/collective.hpp"

namespace ratesynth::test {

/// Runs `work` as a job of `size` ranks, each a thread, two to a node. Rethrows the exception of
/// the lowest rank that threw. Far quicker than `mpirun` for showing that rank counts do not
/// matter.
void on_ranks(int size, const std::function<void(Collective&)>& work);

/// So far, by one of those ranks.
int64_t bytes_received_in_exchanges(const Collective& ranks);

/// What `work` returns on rank 0.
template <class Work>
auto result_on_ranks(int size, Work work) {
  std::invoke_result_t<Work, Collective&> result;
  on_ranks(size, [&](Collective& ranks) {
    auto mine = work(ranks);
    if (ranks.rank() == 0) result = std::move(mine);
  });
  return result;
}

}  // namespace ratesynth::test
