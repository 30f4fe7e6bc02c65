#include "python/ones.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

namespace ratesynth::python {
namespace {

constexpr size_t tile_bytes = 1 << 22;
/// A process has only so many mappings, and a small array is as quickly filled.
constexpr size_t least_mapped_bytes = 1 << 21;

int make_tile() {
  const std::vector<float> values(tile_bytes / sizeof(float), 1);
  const int tile = memfd_create("ones", MFD_CLOEXEC);
  if (write(tile, values.data(), tile_bytes) != tile_bytes) throw std::bad_alloc();
  return tile;
}

void* map(void* place, size_t bytes, int flags, int file) {
  void* const memory = mmap(place, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | flags, file, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return memory;
}

}  // namespace

std::shared_ptr<float> ones(size_t count) {
  const size_t bytes = count * sizeof(float);
  if (bytes < least_mapped_bytes) {
    const auto values = std::make_shared<std::vector<float>>(count + 1, 1.0F);
    return {values, values->data()};
  }
  // One tile of ones, mapped over and over. The system copies a page when it is written to.
  static const int tile = make_tile();
  std::shared_ptr<float> values(static_cast<float*>(map(nullptr, bytes, MAP_ANONYMOUS, -1)),
                                [bytes](float* memory) { munmap(memory, bytes); });
  for (size_t done = 0; done < bytes; done += tile_bytes) {
    map(values.get() + done / sizeof(float), std::min(tile_bytes, bytes - done), MAP_FIXED, tile);
  }
  return values;
}

}  // namespace ratesynth::python
