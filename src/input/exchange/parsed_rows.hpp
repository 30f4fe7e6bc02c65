#pragma once

#include "input/exchange/id_table.hpp"
#include "ratesynth/input/read_ratings.hpp"

namespace ratesynth::input {

/// A float's bits, rearranged so that they sort as the floats do.
inline uint32_t sortable_bits(float value) {
  const auto bits = std::bit_cast<uint32_t>(value + 0.0F);
  return bits >> 31 != 0 ? ~bits : bits | 1U << 31;
}
inline float from_sortable_bits(uint32_t bits) {
  return std::bit_cast<float>(bits >> 31 != 0 ? bits ^ 1U << 31 : ~bits);
}

/// The rows that one rank has read, in the order it met them.
class ParsedRows {
 public:
  struct Pair {
    uint32_t user;
    /// The lowest bit is clear for a row that the threshold drops. It stays until repeats have
    /// been counted.
    uint32_t item_and_kept;

    uint32_t item() const { return item_and_kept >> 1; }
    uint32_t is_kept() const { return item_and_kept & 1; }
  };
  /// Growing by chunks copies nothing, and each can be freed as soon as it is used.
  struct Chunk {
    /// If order is kept, that of all its rows.
    uint64_t place = 0;
    Buffer<Pair> pairs;
    /// Empty unless ratings are kept.
    Buffer<float> ratings;
    /// The times in nanoseconds, unless there is no column at all, and each kept column's codes.
    std::vector<Buffer<int64_t>> columns;
  };

  explicit ParsedRows(const ReadOptions& options);

  /// Throws unless all files have these.
  void keep(const std::vector<KeptColumn>& columns);
  /// Takes codes from `users`, `items` and `kept_cells`, and a null for no ratings.
  void add(std::span<const uint32_t> user_codes, const uint32_t* item_codes, const double* ratings,
           std::span<const int64_t> times, std::span<const Buffer<int64_t>> kept_codes);
  void skip(Skipped reason, int64_t count = 1) {
    summary.skipped[static_cast<int>(reason)] += count;
  }
  /// Collective. A bin for each rating when there are few, otherwise about ten ranges.
  std::vector<RatingBin> histogram(Collective& ranks) const;

  int64_t entry_words() const { return schema.order ? 3 + std::ssize(kept) : 1; }

  /// What is to be kept, beside `kept`.
  Schema schema;
  std::vector<KeptColumn> kept;
  std::vector<IdTable> kept_cells;
  /// Whether 1.234 is surely not 1234.
  bool trusts_points = true;
  /// Of the rows that are added next: their file and, in the low half, their block if the ranks
  /// take turns at its blocks. Ranks read one place in the order of their numbers.
  uint64_t place = 0;
  IdTable users;
  IdTable items;
  std::vector<Chunk> chunks;
  /// This rank's counts.
  ReadSummary summary;

 private:
  /// Of the ratings whose sortable bits start alike, which lie within about 1%.
  struct Tally {
    int64_t count = 0;
    uint32_t lowest = ~0U;
    uint32_t highest = 0;
  };
  static constexpr int tally_shift = 17;

  double threshold_;
  bool keeps_ratings_;
  std::vector<Tally> tallies_;
};

/// Each user's entries, of one or more words each. The first word holds the item's number, whether
/// the threshold keeps the row and, if it has 64 bits, the rating. With order, the
/// row's place, its time and a word for each kept column follow.
template <class Word>
struct UserEntries {
  static constexpr int rating_bits = 8 * sizeof(Word) - 32;
  static constexpr int item_shift = rating_bits + 1;

  /// In words.
  std::vector<int64_t> offsets;
  Buffer<Word> words;
};

/// Collective. Brings each user's rows together on one rank. Errors call the input `name`.
ReadResult build_reference(Collective& ranks, ParsedRows& parsed, const ReadOptions& options,
                           const std::string& name);

}  // namespace ratesynth::input
