#include "ratesynth/model/memory.hpp"

#include <fmt/format.h>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/machine.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::model {

void check_memory(Collective& ranks, const Reference& reference,
                  std::initializer_list<PhaseBytes> phases) {
  // What a rank takes with MPI and no data.
  constexpr int64_t idle_rank_bytes = 10'000'000;
  Collective& node = ranks.node();
  const Interactions& rows = reference.rows;
  const int64_t node_rows = reduce(node, rows.size());
  const int64_t node_users = reduce(node, rows.users());
  const int64_t event_bytes = 4 * (1 + std::ssize(reference.events.columns));
  const int64_t held =
      4 * node_rows + 8 * node_users + std::ssize(reference.item_ids.bytes) +
      8 * reference.item_ids.size() +
      reduce(node, 4 * std::ssize(rows.values) + event_bytes * reference.events.size());
  const auto needed_by = [&](int64_t node_ranks) {
    int64_t most = 0;
    for (const PhaseBytes& phase : phases) {
      most = std::max(most,
                      phase.own_row * node_rows + phase.own_user * node_users + phase.on_node +
                          (phase.item_on_node + phase.item_on_rank * node_ranks) * rows.item_count);
    }
    return held + most + idle_rank_bytes * node_ranks;
  };
  agree(ranks, [&] {
    const int64_t limit = node_memory_bytes();
    int64_t fitting_ranks = node.size();
    while (fitting_ranks > 0 && needed_by(fitting_ranks) > limit) --fitting_ranks;
    require(fitting_ranks == node.size(),
            fmt::format("the fit needs at least {} on a node, where this job has {} of memory; {}",
                        byte_size(static_cast<double>(needed_by(node.size()))),
                        byte_size(static_cast<double>(limit)),
                        fitting_ranks > 0 ? fmt::format("ask for more, or run at most {} a node",
                                                        counted(fitting_ranks, "rank"))
                                          : "ask for more, since even 1 rank on it would need " +
                                                byte_size(static_cast<double>(needed_by(1)))));
  });
}

}  // namespace ratesynth::model
