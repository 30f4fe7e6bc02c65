#include "input/parsed_rows.hpp"

#include "ratesynth/core/huge_pages.hpp"

namespace ratesynth::input {

void ParsedRows::add_all(std::span<const uint32_t> user_codes, const uint32_t* item_codes,
                         const double* ratings, const int64_t* times) {
  const size_t count = user_codes.size();
  if (chunks.empty() || chunks.back().pairs.size() + count > chunks.back().pairs.capacity()) {
    const size_t capacity = chunks.empty() ? 1 << 14 : 1 << 22;
    reserve_in_huge_pages(chunks.emplace_back().pairs, capacity);
    if (keeps_ratings_) reserve_in_huge_pages(chunks.back().ratings, capacity);
    if (timeline_.order) reserve_in_huge_pages(chunks.back().times, capacity);
  }
  Chunk& chunk = chunks.back();
  const size_t before = chunk.pairs.size();
  if (timeline_.order && times != nullptr)
    chunk.times.insert(chunk.times.end(), times, times + count);
  if (timeline_.order) chunk.times.resize(before + count, 0);
  if (timeline_.order && (chunk.places.empty() || chunk.places.back().first != place)) {
    chunk.places.emplace_back(place, before);
  }
  chunk.pairs.resize(before + count);
  Pair* pairs = chunk.pairs.data() + before;
  if (ratings == nullptr) {
    for (size_t at = 0; at < count; ++at) pairs[at] = {user_codes[at], item_codes[at] << 1 | 1};
    return;
  }
  for (size_t at = 0; at < count; ++at) {
    // The threshold meets the rating before it is rounded to a float, so 3.1 is not above 3.1.
    pairs[at] = {user_codes[at], item_codes[at] << 1 | (ratings[at] > threshold_ ? 1 : 0)};
  }
  for (size_t at = 0; at < count; ++at) tally.add(static_cast<float>(ratings[at]));
  if (keeps_ratings_) chunk.ratings.insert(chunk.ratings.end(), ratings, ratings + count);
}

}  // namespace ratesynth::input
