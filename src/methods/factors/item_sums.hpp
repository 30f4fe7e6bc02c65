#pragma once

#include "ratesynth/methods/factor_model.hpp"

namespace ratesynth::methods::factors {

/// Sums a vector for each row over the users of each item. It takes the catalogue chunk by chunk,
/// so that the memory does not grow with it. Each rank owns a share of the chunk, and sends the
/// other owners only the items that its rows have.
class ItemSums {
 public:
  /// `vectors` has `width` numbers for each row.
  ItemSums(Collective& ranks, const Interactions& rows, std::span<const float> vectors,
           int32_t width);

  /// Collective. False once the catalogue is done.
  bool next_chunk();
  Range chunk() const { return chunk_; }
  Range owned() const { return share_of(ranks_.rank()); }
  /// The part of a row that lies in the chunk.
  std::span<const int32_t> row_part(int64_t user) const { return row_parts_[user]; }
  /// Of an owned item, or after `send_back` of one in a row.
  std::span<float> of(int64_t item) {
    return std::span(sums_).subspan((item - chunk_.begin) * width_, width_);
  }
  /// Collective. Gives each rank the sums of its rows' items, as their owners have left them.
  void send_back();

 private:
  Range share_of(int rank) const;
  void add_rows();
  void send_to_owners();

  Collective& ranks_;
  const Interactions& rows_;
  int32_t width_;
  LookupTable<int64_t> fixed_vectors_;
  std::vector<std::span<const int32_t>> row_parts_;
  Range chunk_{0, 0};
  LookupTable<int64_t> fixed_sums_;
  LookupTable<float> sums_;
  std::vector<int32_t> sent_items_;
  ByRank<int32_t> received_items_;
};

}  // namespace ratesynth::methods::factors
