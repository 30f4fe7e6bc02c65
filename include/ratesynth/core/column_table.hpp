#pragma once

#include <cstdint>
#include <functional>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "ratesynth/core/vocabulary.hpp"

namespace ratesynth {

/// A view of consecutive entries of a typed column: `integers`, `reals` or `texts`. With both
/// `texts` and `integers`, the texts are a dictionary and the integers are positions in it.
struct Column {
  std::span<const int64_t> integers = {};
  std::span<const double> reals = {};
  const Vocabulary* texts = nullptr;
  /// A flag for each entry, or empty. NaN and a negative position in a dictionary are null too.
  std::span<const uint8_t> is_null = {};
  /// If each row is a list, where each row's entries start, and then their end.
  std::span<const int64_t> list_offsets = {};
  /// If the integers are timestamps, their unit in nanoseconds.
  int64_t unit_ns = 0;
  /// Whether the reals were 32-bit, so that 4.3 is not above a threshold of 4.3.
  bool were_floats = false;

  int64_t entries() const {
    if (texts != nullptr && integers.empty()) return texts->size();
    return std::ssize(integers) + std::ssize(reals);
  }
  int64_t rows() const { return list_offsets.empty() ? entries() : std::ssize(list_offsets) - 1; }
};

/// A table of typed columns, in parts that can be read on their own.
class ColumnTable {
 public:
  struct Heading {
    std::string name;
    bool holds_timestamps = false;
  };
  /// Takes the next rows of each chosen column, and says whether it wants more.
  using TakeBatch = std::function<bool(std::span<const Column>)>;

  virtual ~ColumnTable() = default;
  virtual std::vector<Heading> headings() const = 0;
  /// The number of rows in each part.
  virtual std::vector<int64_t> part_rows() const = 0;
  /// Through a part, a dictionary may only grow.
  virtual void read(size_t part, std::span<const size_t> columns, const TakeBatch& take) = 0;
};

}  // namespace ratesynth
