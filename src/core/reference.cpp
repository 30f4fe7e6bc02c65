#include "ratesynth/core/reference.hpp"

#include "ratesynth/core/errors.hpp"

namespace ratesynth {

Reference make_reference(Collective& ranks, Interactions rows, Vocabulary item_ids) {
  const std::vector<int64_t> first_users = gather_offsets(ranks, rows.users());
  Reference reference;
  reference.first_user = first_users[ranks.rank()];
  reference.total_users = first_users.back();
  reference.total_interactions = reduce(ranks, rows.size());
  if (reduce(ranks, std::ssize(rows.values)) > 0) reference.schema.columns = {rating_column};
  reference.rows = std::move(rows);
  reference.rows.item_count = narrowed(item_ids.size(), "items");
  reference.item_ids = std::move(item_ids);
  return reference;
}

}  // namespace ratesynth
