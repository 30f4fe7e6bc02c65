#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <span>
#include "input/field_column.hpp"
#include "ratesynth/core/vocabulary.hpp"

namespace ratesynth::input {

/// Gives each id that one rank meets a code. A numeral of up to 7 digits with no leading zero, by
/// far the commonest id, is its own code and needs no look-up.
class IdTable {
 public:
  static constexpr uint32_t first_text_code = 10'000'000;

  uint32_t code_of(std::string_view id);
  /// Sets the codes of numerals, and the rest to `not_numeral`. Returns whether all are numerals.
  bool code_numerals(FieldColumn ids, uint32_t* codes);
  /// Sets the rest. Faster than one by one, as the look-ups wait for memory together.
  void code_texts(FieldColumn ids, uint32_t* codes);

  /// Returns false, and leaves the codes unusable, unless all are such numerals.
  bool code_integers(std::span<const int64_t> ids, uint32_t* codes);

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
    /// The id itself if it fits, otherwise its hash. Never 0 in a bucket in use.
    uint64_t key = 0;
    uint32_t index = 0;
  };

  uint32_t look_up(Field id, uint64_t key);
  size_t home_of(uint64_t key) const;
  void grow();

  uint32_t numeral_bound_ = 0;
  /// The rows and keys that `code_texts` is looking up.
  std::vector<std::pair<size_t, uint64_t>> pending_;
  Vocabulary texts_;
  std::vector<Bucket> buckets_ = std::vector<Bucket>(1024);
};

}  // namespace ratesynth::input
