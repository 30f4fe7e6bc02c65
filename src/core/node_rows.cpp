#include "ratesynth/core/node_rows.hpp"

#include <bit>
#include <numeric>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/reference.hpp"

namespace ratesynth {

LookupTable<int64_t> join_offsets(Collective& ranks, std::span<const int64_t> mine) {
  const std::vector<int64_t> rows = gather_offsets(ranks, std::ssize(mine) - 1);
  const int64_t before = gather_offsets(ranks, mine.back())[ranks.rank()];
  return table_from_all<int64_t>(ranks, rows.back() + 1, [&](int64_t* all) {
    std::ranges::transform(mine.subspan(1), all + rows[ranks.rank()] + 1,
                           [&](int64_t end) { return before + end; });
  });
}

NodeSums::NodeSums(Collective& ranks, int64_t count)
    : ranks_(ranks), sums_(NodeTables(ranks).zeros<int64_t>(count)) {
  constexpr uint64_t most_pending = 1 << 15;
  if (ranks.node().size() > 1) pending_.resize(std::min(std::bit_ceil(sums_.size()), most_pending));
}

LookupTable<int64_t> NodeSums::finish() {
  for (const Pending slot : std::exchange(pending_, {})) flush(slot);
  ranks_.sum_across_nodes({reinterpret_cast<uint64_t*>(sums_.data()), sums_.size()});
  return std::move(sums_);
}

ItemUsers::ItemUsers(Collective& ranks, const Interactions& rows,
                     std::span<const int64_t> item_counts) {
  const std::vector<int64_t> first_items = share_items(item_counts, ranks.size());
  const std::vector<int64_t> first_rows = gather_offsets(ranks, rows.users());
  items = {first_items[ranks.rank()], first_items[ranks.rank() + 1]};
  users.item_count = narrowed(first_rows.back(), "rows");
  const auto for_each_entry = [&](auto visit) {
    for (int64_t row = 0; row < rows.users(); ++row) {
      for (const int32_t item : rows.row(row))
        visit(item, static_cast<int32_t>(first_rows[ranks.rank()] + row));
    }
  };
  const auto sort_by_item = [&](auto for_each) {
    std::vector<int64_t> next(items.size());
    for_each([&](int32_t item, int32_t) { ++next[item - items.begin]; });
    next = users.offsets = offsets_of(next);
    users.items.resize(users.size());
    for_each([&](int32_t item, int32_t user) { users.items[next[item - items.begin]++] = user; });
  };
  if (ranks.size() == 1) {
    sort_by_item(for_each_entry);
    return;
  }

  const auto owner_of = [&](int32_t item) {
    return std::ranges::upper_bound(first_items, item) - first_items.begin() - 1;
  };
  std::vector<int64_t> counts(ranks.size());
  for (const int32_t item : rows.items) ++counts[owner_of(item)];
  std::vector<int64_t> next = offsets_of(counts);
  Buffer<std::array<int32_t, 2>> pairs(rows.size());
  for_each_entry([&](int32_t item, int32_t user) { pairs[next[owner_of(item)]++] = {item, user}; });
  pairs = exchange(ranks, pairs, counts).values;
  sort_by_item([&](auto visit) {
    for (const auto [item, user] : pairs) visit(item, user);
  });
}

}  // namespace ratesynth
