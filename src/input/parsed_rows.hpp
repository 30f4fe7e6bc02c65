#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <compare>
#include <optional>
#include <utility>
#include "input/id_table.hpp"
#include "input/rating_tally.hpp"
#include "ratesynth/core/buffer.hpp"
#include "ratesynth/input/read_ratings.hpp"

namespace ratesynth::input {

/// Where rows come from. Ranks read one place in the order of their numbers.
struct Place {
  uint32_t file = 0;
  /// In a file whose blocks the ranks take in turns.
  uint32_t block = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): the check misreads the 0 that this is compared with.
  auto operator<=>(const Place&) const = default;
};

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
    Buffer<Pair> pairs;
    /// Empty unless ratings are kept.
    Buffer<float> ratings;
    /// Empty unless order is kept.
    Buffer<int64_t> times;
    /// If order is kept, each place that the pairs come from, and its first pair.
    std::vector<std::pair<Place, int64_t>> places;
  };

  explicit ParsedRows(const ReadOptions& options)
      : threshold_(options.threshold.value_or(-std::numeric_limits<double>::infinity())),
        keeps_ratings_(options.keep_ratings),
        timeline_(options.timeline) {}

  /// Takes codes from `users` and `items`. `ratings` and `times` are null for rows without.
  void add_all(std::span<const uint32_t> user_codes, const uint32_t* item_codes,
               const double* ratings, const int64_t* times);
  void add(uint32_t user, uint32_t item, std::optional<double> rating = {}, int64_t time = 0) {
    add_all({&user, 1}, &item, rating ? &*rating : nullptr, &time);
  }

  /// Of the rows that are added next.
  Place place;
  IdTable users;
  IdTable items;
  std::vector<Chunk> chunks;
  RatingTally tally;
  // As in `ReadSummary`.
  int64_t unrated = 0;
  int64_t missing_ids = 0;
  int64_t null_like_ids = 0;

 private:
  double threshold_;
  bool keeps_ratings_;
  Timeline timeline_;
};

}  // namespace ratesynth::input
