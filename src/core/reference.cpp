#include "ratesynth/core/reference.hpp"

#include <numeric>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/node_rows.hpp"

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

LookupTable<int64_t> count_items(Collective& ranks, const Interactions& rows) {
  NodeSums counts(ranks, rows.item_count);
  for (int64_t entry = 0; entry < rows.size(); ++entry) counts.add(rows.items[entry], 1);
  return counts.finish();
}

LookupTable<int32_t> drop_unused_items(Collective& ranks, Interactions& rows) {
  const LookupTable<int64_t> counts = count_items(ranks, rows);
  const NodeTables node(ranks);
  LookupTable<int32_t> numbers = node.zeros<int32_t>(std::ssize(counts) + 1);
  node.split(1, [&](int64_t) {
    for (size_t item = 0; item < counts.size(); ++item)
      numbers[item + 1] = numbers[item] + (counts[item] > 0 ? 1 : 0);
  });
  for (int32_t& item : rows.items) item = numbers[item];
  rows.item_count = numbers.back();
  return numbers;
}

std::vector<int64_t> share_items(std::span<const int64_t> item_counts, int parts) {
  // An item costs about as much as this many of its interactions.
  constexpr int64_t item_cost = 8;
  const int64_t total =
      std::accumulate(item_counts.begin(), item_counts.end(), item_cost * std::ssize(item_counts));
  std::vector<int64_t> first_items(parts + 1, std::ssize(item_counts));
  for (int64_t part = 0, item = 0, before = 0; part < parts; ++part) {
    const int64_t start = even_share(total, parts, part).begin;
    while (before < start) before += item_cost + item_counts[item++];
    first_items[part] = item;
  }
  return first_items;
}

}  // namespace ratesynth
