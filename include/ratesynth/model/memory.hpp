#pragma once

#include <initializer_list>

#include "ratesynth/core/reference.hpp"

namespace ratesynth::model {

/// The bytes that a phase of a fit holds beside the reference, at least.
struct PhaseBytes {
  /// For each of a rank's own interactions and users.
  int64_t own_row = 0;
  int64_t own_user = 0;
  /// Once on each node.
  int64_t on_node = 0;
  /// For each item of the catalogue.
  int64_t item_on_node = 0;
  int64_t item_on_rank = 0;
};

/// Collective. Refuses a fit whose largest phase would not fit on one of its nodes, and names the
/// ranks a node with which it would.
void check_memory(Collective& ranks, const Reference& reference,
                  std::initializer_list<PhaseBytes> phases);

}  // namespace ratesynth::model
