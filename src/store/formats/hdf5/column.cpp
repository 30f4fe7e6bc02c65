#include "store/formats/hdf5/column.hpp"

#include <zlib.h>

#include <new>

namespace ratesynth::store {
namespace {

/// Half of HDF5's default chunk cache, so that readers of short runs inflate each chunk once.
constexpr int64_t most_chunk_bytes = 1 << 19;

hdf5::Handle column_properties(int64_t chunk_length) {
  hdf5::Handle properties = hdf5::array_properties();
  if (chunk_length == 0) return properties;
  const auto extent = static_cast<hsize_t>(chunk_length);
  hdf5::checked(H5Pset_chunk(properties, 1, &extent));
  hdf5::checked(H5Pset_shuffle(properties));
  hdf5::checked(H5Pset_deflate(properties, 1));
  return properties;
}

template <int64_t ValueBytes>
void shuffle(const uint8_t* bytes, int64_t count, uint8_t* planes, int64_t plane_length) {
  for (int64_t plane = 0; plane < ValueBytes; ++plane) {
    uint8_t* out = planes + plane * plane_length;
    for (int64_t i = 0; i < count; ++i) out[i] = bytes[i * ValueBytes + plane];
  }
}

}  // namespace

Hdf5Column::Hdf5Column(hid_t parent, const char* name, hid_t type, int64_t length, bool compress)
    : type_(type),
      value_bytes_(static_cast<int64_t>(H5Tget_size(type))),
      chunk_length_(compress ? std::min(length, most_chunk_bytes / value_bytes_) : 0),
      array_(hdf5::create_array(parent, name, type, length, column_properties(chunk_length_))),
      shuffled_(chunk_length_ * value_bytes_) {}

void Hdf5Column::append(const void* values, int64_t count) {
  if (chunk_length_ == 0) {
    hdf5::write_part(array_, type_, {written_, written_ + count}, values);
    written_ += count;
    return;
  }
  for (const auto* bytes = static_cast<const uint8_t*>(values); count > 0;) {
    const int64_t taken = std::min(count, chunk_length_ - in_chunk_);
    (value_bytes_ == 4 ? shuffle<4> : shuffle<8>)(bytes, taken, &shuffled_[in_chunk_],
                                                  chunk_length_);
    bytes += taken * value_bytes_;
    count -= taken;
    in_chunk_ += taken;
    if (in_chunk_ == chunk_length_) write_chunk();
  }
}

// HDF5's own filters, done here because zlib's run-length strategy is two to three times as fast on
// shuffled indices and loses little. Any reader inflates the result.
void Hdf5Column::write_chunk() {
  for (int64_t plane = 0; plane < value_bytes_; ++plane) {
    std::fill_n(shuffled_.data() + plane * chunk_length_ + in_chunk_, chunk_length_ - in_chunk_, 0);
  }
  z_stream stream{};
  if (deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS, 8, Z_RLE) != Z_OK) throw std::bad_alloc();
  deflated_.resize(deflateBound(&stream, shuffled_.size()));
  stream.next_in = shuffled_.data();
  stream.avail_in = static_cast<uInt>(shuffled_.size());
  stream.next_out = deflated_.data();
  stream.avail_out = static_cast<uInt>(deflated_.size());
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);

  const auto first = static_cast<hsize_t>(written_);
  hdf5::checked(H5Dwrite_chunk(array_, H5P_DEFAULT, 0, &first, stream.total_out, deflated_.data()));
  written_ += std::exchange(in_chunk_, 0);
}

void Hdf5Column::close() {
  if (in_chunk_ > 0) write_chunk();
  array_.close();
}

}  // namespace ratesynth::store
