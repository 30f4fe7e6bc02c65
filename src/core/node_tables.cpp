#include "ratesynth/core/node_tables.hpp"

#include <malloc.h>

#include <cstring>

namespace ratesynth {

void TableList::carry(void* value, size_t bytes) {
  if (is_source_) {
    plain_.append(static_cast<const char*>(value), bytes);
  } else {
    std::memcpy(value, &plain_[std::exchange(read_, read_ + bytes)], bytes);
  }
}

NodeTables::NodeTables(Collective& ranks, int64_t least_bytes) : least_bytes_(least_bytes) {
  if (reduce(ranks, ranks.node().size(), Reduction::max) > 1) ranks_ = &ranks;
}

std::shared_ptr<void> NodeTables::zeroed_bytes(int64_t bytes) const {
  const int64_t count = round_up(bytes, sizeof(uint64_t)) / int64_t{sizeof(uint32_t)};
  return ranks_ != nullptr ? ranks_->allocate_on_node(count) : SingleRank().allocate_on_node(count);
}

void NodeTables::split_ranges(int64_t count, const std::function<void(Range)>& work) const {
  if (ranks_ == nullptr) return work({0, count});
  Collective& node = ranks_->node();
  // Several stripes for each rank even out a cost that falls or rises with the index.
  const int64_t stripes = int64_t{16} * node.size();
  barrier(node);
  for (int64_t stripe = node.rank(); stripe < stripes; stripe += node.size())
    work(even_share(count, stripes, stripe));
  barrier(node);
}

void NodeTables::share(const std::function<void(TableList&)>& list) const {
  if (ranks_ == nullptr) return;
  Collective& node = ranks_->node();
  TableList listed;
  listed.is_source_ = leads();
  if (leads()) list(listed);
  share_from(node, listed.plain_);
  if (!leads()) list(listed);

  constexpr int64_t cache_line = 64;
  int64_t bytes = 0;
  for (const TableList::Table& table : listed.tables_) bytes += round_up(table.bytes, cache_line);
  const bool is_shared = bytes >= least_bytes_;
  const std::shared_ptr<void> memory =
      is_shared ? ranks_->allocate_on_node(bytes / 4)
                : std::shared_ptr<void>(allocate_table(bytes), std::free);
  auto* const start = static_cast<std::byte*>(memory.get());
  for (std::byte* next = start; const TableList::Table& table : listed.tables_) {
    if (leads()) std::memcpy(next, table.values, table.bytes);
    table.move_to({memory, next});
    next += round_up(table.bytes, cache_line);
  }
  // Many small tables leave holes in the heap, which would stay the process's.
  malloc_trim(0);
  is_shared ? barrier(node) : node.broadcast({start, start + bytes}, 0);
}

}  // namespace ratesynth
