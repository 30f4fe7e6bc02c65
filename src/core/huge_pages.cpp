#include "ratesynth/core/huge_pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

#include "ratesynth/core/range.hpp"

namespace ratesynth {

void prefer_huge_pages(void* memory, size_t bytes) {
  const size_t before_page = -reinterpret_cast<uintptr_t>(memory) % huge_page;
  if (bytes < before_page + huge_page) return;
  madvise(static_cast<char*>(memory) + before_page, bytes - before_page, MADV_HUGEPAGE);
}

void* free_huge_address(size_t bytes) {
  auto* const start = static_cast<char*>(mmap(nullptr, bytes + huge_page, PROT_NONE,
                                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (start == MAP_FAILED) return nullptr;
  const size_t before = -reinterpret_cast<uintptr_t>(start) % huge_page;
  const size_t kept = round_up(static_cast<int64_t>(bytes), getpagesize());
  munmap(start, before);
  munmap(start + before + kept, huge_page - before);
  return start + before;
}

void make_huge_page(char* page) {
  // MADV_COLLAPSE, which needs a page to start from. Linux before 6.1 refuses it, harmlessly.
  constexpr int collapse = 25;
  *page = 0;
  madvise(page, huge_page, collapse);
}

constexpr int64_t cache_line_bytes = 64;

int64_t table_bytes(int64_t bytes) {
  return round_up(std::max<int64_t>(bytes, 1),
                  bytes >= huge_page * 3 / 4 ? huge_page : cache_line_bytes);
}

void* allocate_table(size_t bytes) {
  const int64_t size = table_bytes(static_cast<int64_t>(bytes));
  void* table = std::aligned_alloc(size >= huge_page ? huge_page : cache_line_bytes, size);
  if (table == nullptr) throw std::bad_alloc();
  prefer_huge_pages(table, size);
  return table;
}

}  // namespace ratesynth
