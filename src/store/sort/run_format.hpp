#pragma once

#include <cstring>
#include <numeric>

#include "ratesynth/store/dataset_plan.hpp"
#include "store/checksum.hpp"

// A run's file is a series of batches. Each has three sorted lists of rows, and then an index with
// an entry for each shard. Runs last only as long as their job, so this may change freely.
namespace ratesynth::store {

enum RowList { user_rows, training_rows, held_out_rows };
inline constexpr std::array row_lists{user_rows, training_rows, held_out_rows};

/// A sort key has a row's place in these low bits, so equal times keep their order.
constexpr int place_bits = 24;
constexpr int64_t place_mask = (int64_t{1} << place_bits) - 1;
constexpr int64_t key_limit = int64_t{1} << (63 - place_bits);

/// What one list of one batch has for one shard.
struct Piece {
  int64_t offset = 0;
  int64_t rows = 0;
  uint64_t word_sum = 0;
};

struct IndexEntry {
  std::array<Piece, row_lists.size()> pieces = {};
  /// Of the shard's users.
  int64_t interactions = 0;
  int64_t test_interactions = 0;
  int64_t shard = 0;
  /// Where the batch before this one ends.
  int64_t batch_offset = 0;
  int64_t is_last = 0;
  uint64_t checksum = 0;

  uint64_t true_checksum() const { return XXH3_64bits(this, offsetof(IndexEntry, checksum)); }
};

inline uint64_t word_sum(std::span<const uint32_t> words) {
  return std::accumulate(words.begin(), words.end(), uint64_t{0});
}

/// A row is an owner, an item and the columns, in 32-bit words, and is sorted by its time. A user's
/// row has their place in the dataset, by which it is sorted, their cluster and their attributes.
class RowLayout {
 public:
  RowLayout(const Schema& schema, RowList list);

  int64_t words() const { return words_; }
  int64_t key(const uint32_t* row) const {
    int64_t key = 0;
    std::memcpy(&key, row + key_word_, sizeof(key));
    return key;
  }
  /// Adds to `rows`.
  void pack(std::span<const int64_t> owners, std::span<const int32_t> items, const Columns& columns,
            Buffer<uint32_t>& rows) const;
  /// Replaces `events`.
  void unpack(std::span<const uint32_t> rows, Events& events) const;

 private:
  const std::vector<ColumnSpec>& columns_;
  int64_t words_ = 3;
  int64_t key_word_ = 0;
};

}  // namespace ratesynth::store
