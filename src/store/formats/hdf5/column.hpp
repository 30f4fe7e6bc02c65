#pragma once

#include "ratesynth/core/buffer.hpp"
#include "store/hdf5.hpp"

namespace ratesynth::store {

/// An array of numbers of known length, written from its start to its end.
class Hdf5Column {
 public:
  Hdf5Column(hid_t parent, const char* name, hid_t type, int64_t length, bool compress);

  void append(const auto& values) { append(values.data(), std::ssize(values)); }
  void close();

 private:
  void append(const void* values, int64_t count);
  void write_chunk();

  hid_t type_;
  int64_t value_bytes_;
  /// 0 when uncompressed: such an array is contiguous, and can be memory-mapped.
  int64_t chunk_length_;
  hdf5::Handle array_;
  int64_t written_ = 0;
  int64_t in_chunk_ = 0;
  Buffer<uint8_t> shuffled_;
  Buffer<uint8_t> deflated_;
};

}  // namespace ratesynth::store
