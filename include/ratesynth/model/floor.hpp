#pragma once

#include "ratesynth/core/reference.hpp"
#include "ratesynth/model/fields.hpp"

namespace ratesynth::model {

/// The fewest real users behind anything that a model holds. docs/privacy.md describes it.
struct Floor {
  /// 1 protects nothing.
  int64_t min_users = 1;
  /// The last so many items have too few users. Their ids are anonymous, and their ratings and
  /// seasons are pooled.
  int64_t rare_items = 0;

  /// Of a cluster. An item with as many users is never rare.
  int64_t group_size() const { return min_users > 1 ? 2 * min_users : 1; }

  bool operator==(const Floor&) const = default;
  void list(Fields& add) {
    add("min_users", min_users);
    add("rare_items", rare_items);
  }
};

/// Collective. The rare items share the figures of those from this one on: of themselves, or of all
/// items if even together they have too few users.
int32_t first_pooled_item(Collective& ranks, const Reference& reference, const Floor& floor);

}  // namespace ratesynth::model
