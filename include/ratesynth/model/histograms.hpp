#pragma once

#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/range.hpp"
#include "ratesynth/model/fields.hpp"

namespace ratesynth::model {

/// Sparse histograms, one a row. Keys rise within a row and counts are positive.
struct Histograms {
  LookupTable<int64_t> offsets{0};
  LookupTable<int32_t> keys;
  LookupTable<uint32_t> counts;

  int64_t rows() const { return std::ssize(offsets) - 1; }
  std::span<const int32_t> keys_of(int64_t row) const {
    return {keys.data() + offsets[row], keys.data() + offsets[row + 1]};
  }
  std::span<const uint32_t> counts_of(int64_t row) const {
    return {counts.data() + offsets[row], counts.data() + offsets[row + 1]};
  }
  int64_t total_of(int64_t row) const;

  bool operator==(const Histograms&) const = default;

  void list(Fields& add) {
    add("offsets", offsets);
    add("keys", keys);
    add("counts", counts);
  }
};

/// Counts keys in any order into one histogram after another.
class Tally {
 public:
  void add(int32_t key, uint32_t count = 1) {
    if (key >= std::ssize(counts_)) counts_.resize(size_t{1} + key);
    if (counts_[key] == 0) seen_.push_back(key);
    counts_[key] += count;
  }
  /// Appends the counts as a row, and starts again.
  void move_into(Histograms& histograms);

 private:
  std::vector<uint32_t> counts_;
  std::vector<int32_t> seen_;
};

/// Collective. The sums of all ranks' histograms, which have equally many rows, on every rank.
Histograms sum_histograms(Collective& ranks, Histograms mine);

/// Throws an `Error` that names the histograms unless they have `rows` well-formed, non-empty rows
/// with keys in `allowed_keys`.
void validate(const Histograms& histograms, std::string_view name, int64_t rows,
              Range allowed_keys);

}  // namespace ratesynth::model
