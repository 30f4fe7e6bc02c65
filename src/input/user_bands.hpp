#pragma once

#include <vector>

#include "input/parsed_rows.hpp"
#include "ratesynth/core/range.hpp"

namespace ratesynth::input {

/// Some of a chunk's pairs, never none.
struct PairRun {
  ParsedRows::Chunk* chunk;
  Range places;
  /// Only from `in_order_read`.
  Place origin = {};

  std::span<const ParsedRows::Pair> pairs() const {
    return std::span(chunk->pairs).subspan(places.begin, places.size());
  }
};

/// All pairs, whose users must be slots, in an order that meets only a narrow band of users at a
/// time. Sorting a shuffled file by user then stays in the cache. It reorders the chunks' contents.
std::vector<PairRun> in_bands_of_users(ParsedRows& parsed);

/// All pairs as they were added, for rows that keep their order.
std::vector<PairRun> in_order_read(ParsedRows& parsed);

}  // namespace ratesynth::input
