#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "ratesynth/core/vocabulary.hpp"

namespace ratesynth::input {

/// A field with at least 8 readable bytes at `data`, however short it is.
struct Field {
  const char* data;
  size_t size;

  std::string_view view() const { return {data, size}; }
  /// The first 8 bytes, the first of them lowest.
  uint64_t first_word() const {
    uint64_t word = 0;
    std::memcpy(&word, data, sizeof word);
    return std::endian::native == std::endian::big ? __builtin_bswap64(word) : word;
  }
};

/// One field from each of `count` rows, which have `stride` entries of `ends` each.
struct FieldColumn {
  const char* text = nullptr;
  /// Where the first field ends. It starts `gap` bytes after the entry before.
  const uint32_t* ends = nullptr;
  size_t stride = 0;
  size_t count = 0;
  uint32_t gap = 0;

  Field operator[](size_t row) const {
    const uint32_t* end = ends + row * stride;
    const uint32_t begin = end[-1] + gap;
    return {text + begin, *end - begin};
  }
};

constexpr uint32_t not_numeral = ~0U;

/// The value of 1 to 7 digits with no leading zero, all converted at once; else `not_numeral`.
inline uint32_t numeral_value(Field field) {
  constexpr uint64_t each_byte = 0x0101010101010101;
  if (field.size - 1 >= 7 || (field.data[0] == '0' && field.size > 1)) return not_numeral;
  uint64_t word = (field.first_word() ^ '0' * each_byte) << (64 - 8 * field.size);
  if ((((word + 0x76 * each_byte) | word) & 0x80 * each_byte) != 0) return not_numeral;
  word = (word * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
  word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
  return word * (uint64_t{10000} << 32 | 1) >> 32;
}

/// Whether none of the converter's rules could apply to an id. Asked once for each distinct one.
bool is_plain_id(std::string_view id);

/// Gives each id that one rank meets a code. A numeral of up to 7 digits with no leading zero, by
/// far the commonest id, is its own code and needs no look-up.
class IdTable {
 public:
  static constexpr uint32_t first_text_code = 10'000'000;
  static constexpr uint32_t needs_rule = 1U << 31;

  uint32_t code_of(std::string_view id);
  /// Adds `needs_rule` to the code of an id that is not plain, and returns whether all are plain.
  bool code(FieldColumn ids, uint32_t* codes);
  /// Returns false, and leaves the codes unusable, unless all are such numerals.
  bool code(std::span<const int64_t> ids, uint32_t* codes);

  /// Once all ids are in, codes map onto the slots from 0 to `slot_count()`.
  size_t slot_count() const { return numeral_bound_ + texts_.size(); }
  bool codes_are_slots() const { return texts_.size() == 0; }
  uint32_t slot_of(uint32_t code) const {
    return code < first_text_code ? code : code - (first_text_code - numeral_bound_);
  }

  struct Sorted {
    Vocabulary ids;
    /// The slot of each id.
    std::vector<uint32_t> slots;
  };
  /// The ids whose slot has a non-zero entry in `uses`, in canonical order.
  Sorted sorted(const std::vector<uint32_t>& uses) const;

 private:
  struct Bucket {
    /// The id itself if it fits, otherwise its hash.
    uint64_t key = 0;
    uint32_t index = 0;
    /// Of an id that fits, else `hashed`; 0 in a free bucket.
    uint8_t size = 0;
    bool is_plain = false;
  };

  uint32_t look_up(Field id, uint64_t key);
  size_t home_of(uint64_t key) const;
  void grow();

  uint32_t numeral_bound_ = 0;
  /// The rows and keys that are being looked up.
  std::vector<std::pair<size_t, uint64_t>> pending_;
  Vocabulary texts_;
  std::vector<Bucket> buckets_ = std::vector<Bucket>(1024);
};

}  // namespace ratesynth::input
