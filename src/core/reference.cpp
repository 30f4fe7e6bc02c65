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

std::vector<int64_t> count_items(Collective& ranks, const Interactions& rows) {
  std::vector<int64_t> counts(rows.item_count);
  for (int64_t entry = 0; entry < rows.size(); ++entry) ++counts[rows.items[entry]];
  ranks.allreduce(counts, Reduction::sum);
  return counts;
}

std::vector<int64_t> share_items(std::span<const int64_t> item_counts, int parts) {
  const std::vector<int64_t> before = offsets_of(item_counts);
  std::vector<int64_t> first_items(parts + 1, std::ssize(item_counts));
  for (int part = 0; part < parts; ++part) {
    const int64_t start = even_share(before.back(), parts, part).begin;
    first_items[part] = std::ranges::lower_bound(before, start) - before.begin();
  }
  return first_items;
}

}  // namespace ratesynth
