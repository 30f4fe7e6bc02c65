#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

namespace ratesynth {

constexpr int64_t huge_page = 1 << 21;

/// Asks for the whole huge pages within this memory. With small ones, page faults and address
/// translation take much of the time of sorting rows, or of reading a large table at random.
void prefer_huge_pages(void* memory, size_t bytes);

template <class Values>
void reserve_in_huge_pages(Values& values, size_t count) {
  values.reserve(count);
  prefer_huge_pages(values.data(), count * sizeof(typename Values::value_type));
}

/// Reserves addresses that start on a huge page, for a mapping to replace.
void* free_huge_address(size_t bytes);
/// For zeroed shared memory, which few systems give huge pages unless they are made one by one.
void make_huge_page(char* page);

/// Rounded up to cache lines, or to huge pages if that wastes little.
int64_t table_bytes(int64_t bytes);
/// Starts on a cache line, prefers huge pages if it is large, and goes back through `std::free`.
void* allocate_table(size_t bytes);

/// Stands for an element that is already in its place.
struct Adopted {};

template <class T>
struct TableAllocator {
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  TableAllocator() = default;
  template <class U>
  TableAllocator(const TableAllocator<U>&) {}
  /// Its first allocation is `memory`, which it keeps alive.
  explicit TableAllocator(std::shared_ptr<void> memory)
      : lent(std::move(memory)), is_unused(true) {}
  TableAllocator select_on_container_copy_construction() const { return {}; }

  T* allocate(size_t count) {
    return static_cast<T*>(std::exchange(is_unused, false) ? lent.get()
                                                           : allocate_table(count * sizeof(T)));
  }
  void deallocate(T* values, size_t) {
    if (values != lent.get()) std::free(values);
  }
  static void construct(T*, Adopted) {}
  bool operator==(const TableAllocator& other) const { return lent == other.lent; }

  std::shared_ptr<void> lent;
  bool is_unused = false;
};

/// A vector that is read at random. The ranks of a node can share one: see node_tables.hpp.
template <class T>
using LookupTable = std::vector<T, TableAllocator<T>>;

/// A table of the `count` elements that already lie in `memory`. A copy of it has its own.
template <class T>
LookupTable<T> table_in(const std::shared_ptr<void>& memory, size_t count) {
  const auto* first = static_cast<const Adopted*>(memory.get());
  return {first, first + count, TableAllocator<T>(memory)};
}

/// For a table that is no longer written: the same memory if a node shares it, or else a copy.
template <class T>
LookupTable<T> shared_copy(const LookupTable<T>& table) {
  const std::shared_ptr<void> memory = table.get_allocator().lent;
  return memory && memory.get() == table.data() ? table_in<T>(memory, table.size()) : table;
}

}  // namespace ratesynth
