#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ratesynth/core/node_tables.hpp"

namespace ratesynth {

/// The canonical order of ids: shorter first, then by bytes. Plain numerals sort as numbers do.
inline bool id_before(std::string_view a, std::string_view b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

/// Ids as UTF-8 text, by index, in one block of memory.
struct Vocabulary {
  LookupTable<char> bytes;
  LookupTable<int64_t> offsets{0};

  int64_t size() const { return std::ssize(offsets) - 1; }
  std::string_view operator[](int64_t index) const {
    return {bytes.data() + offsets[index], bytes.data() + offsets[index + 1]};
  }
  void push_back(std::string_view id) {
    // Not `insert`, which would copy letter by letter.
    bytes.resize(bytes.size() + id.size());
    id.copy(bytes.data() + offsets.back(), id.size());
    offsets.push_back(std::ssize(bytes));
  }
  void clear() {
    bytes.clear();
    offsets.resize(1);
  }
  bool is_well_formed() const {
    return !offsets.empty() && offsets.front() == 0 && offsets.back() == std::ssize(bytes) &&
           std::ranges::is_sorted(offsets);
  }
  bool operator==(const Vocabulary&) const = default;
  void list(TableList& add) { add(bytes, offsets); }
};

inline Vocabulary shared_copy(const Vocabulary& ids) {
  return {shared_copy(ids.bytes), shared_copy(ids.offsets)};
}

}  // namespace ratesynth
