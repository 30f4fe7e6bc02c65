#include "ratesynth/core/node_rows.hpp"

#include <atomic>
#include <bit>
#include <numeric>
#include <thread>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/reference.hpp"

namespace ratesynth {
namespace {

void with_lock(int64_t& word, auto work) {
  const std::atomic_ref lock(word);
  while (lock.exchange(1, std::memory_order_acquire) != 0) std::this_thread::yield();
  work();
  lock.store(0, std::memory_order_release);
}

}  // namespace

LookupTable<int64_t> join_offsets(Collective& ranks, std::span<const int64_t> mine) {
  const std::vector<int64_t> rows = gather_offsets(ranks, std::ssize(mine) - 1);
  const int64_t before = gather_offsets(ranks, mine.back())[ranks.rank()];
  return table_from_all<int64_t>(ranks, rows.back() + 1, [&](int64_t* all) {
    std::ranges::transform(mine.subspan(1), all + rows[ranks.rank()] + 1,
                           [&](int64_t end) { return before + end; });
  });
}

NodeSums::NodeSums(Collective& ranks, int64_t count)
    : ranks_(ranks), sums_(NodeTables(ranks).zeros<int64_t>(count + slices)) {
  constexpr int64_t most_small_count = 1 << 19;
  if (ranks.node().size() == 1) {
    own_ = reinterpret_cast<uint64_t*>(sums_.data());
  } else if (count <= most_small_count) {
    small_.resize(count + 1);
    own_ = small_.data();
  } else {
    pending_.resize(slices * most_pending);
  }
}

void NodeSums::flush(int64_t slice) {
  const auto amounts =
      std::span(pending_).subspan(slice * most_pending, std::exchange(pending_counts_[slice], 0));
  auto* const sums = reinterpret_cast<uint64_t*>(sums_.data());
  with_lock(sums_.end()[slice - slices], [&] {
    for (const auto [place, amount] : amounts) sums[place] += amount;
  });
}

LookupTable<int64_t> NodeSums::finish() {
  auto* const sums = reinterpret_cast<uint64_t*>(sums_.data());
  // Ranks start at different slices, so that few wait for a lock.
  for (int64_t turn = 0; turn < slices && !small_.empty(); ++turn) {
    const int64_t slice = (turn + ranks_.rank() * 37) % slices;
    const Range places = even_share(std::ssize(small_) - 1, slices, slice);
    with_lock(sums_.end()[slice - slices], [&] {
      for (int64_t place = places.begin; place < places.end; ++place) sums[place] += small_[place];
    });
  }
  for (int64_t slice = 0; slice < slices && !pending_.empty(); ++slice) flush(slice);
  sums_.resize(sums_.size() - slices);
  ranks_.sum_across_nodes({sums, sums_.size()});
  return std::move(sums_);
}

ItemOwners::ItemOwners(std::span<const int64_t> first_items)
    : first_items_(first_items), shift_(std::bit_width<uint64_t>(first_items.back() >> 13)) {
  for (int64_t item = 0, owner = 0; item < first_items.back(); item += int64_t{1} << shift_) {
    while (first_items[owner + 1] <= item) ++owner;
    owners_of_runs_.push_back(static_cast<int32_t>(owner));
  }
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
    LookupTable<int64_t> next(items.size());
    for_each([&](int32_t item, int32_t) { ++next[item - items.begin]; });
    users.offsets = offsets_of(next);
    std::copy_n(users.offsets.begin(), next.size(), next.begin());
    reserve_in_huge_pages(users.items, users.size());
    users.items.resize(users.size());
    // Each write waits in a ring while its place is fetched.
    int32_t unused = 0;
    std::array<std::pair<int32_t*, int32_t>, 32> ring;
    ring.fill({&unused, 0});
    size_t turn = 0;
    for_each([&](int32_t item, int32_t user) {
      auto& [place, value] = ring[turn++ % ring.size()];
      *place = std::exchange(value, user);
      place = &users.items[next[item - items.begin]++];
      __builtin_prefetch(place, 1, 2);
    });
    for (const auto& [place, value] : ring) *place = value;
  };
  if (ranks.size() == 1) {
    sort_by_item(for_each_entry);
    return;
  }

  const ItemOwners owner_of(first_items);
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
