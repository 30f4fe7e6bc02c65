#include "input/user_bands.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "ratesynth/core/huge_pages.hpp"

namespace ratesynth::input {
namespace {

using Chunk = ParsedRows::Chunk;

/// Few enough to write to all at once.
constexpr int band_bits = 7;
constexpr int bands = 1 << band_bits;
/// The cache holds a line for each of this many users, so they need no bands.
constexpr size_t users_in_cache = 1 << 16;

using BandStarts = std::array<uint32_t, bands + 1>;

BandStarts sort_into_bands(Chunk& chunk, int shift, Chunk& spare) {
  BandStarts starts{};
  for (const auto pair : chunk.pairs) ++starts[(pair.user >> shift) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  reserve_in_huge_pages(spare.pairs, chunk.pairs.size());
  spare.pairs.resize(chunk.pairs.size());
  spare.ratings.resize(chunk.ratings.size());
  BandStarts next = starts;
  for (size_t at = 0; at < chunk.pairs.size(); ++at) {
    const uint32_t place = next[chunk.pairs[at].user >> shift]++;
    spare.pairs[place] = chunk.pairs[at];
    if (!chunk.ratings.empty()) spare.ratings[place] = chunk.ratings[at];
  }
  std::swap(chunk, spare);
  return starts;
}

/// As in a file that keeps each user's rows together.
bool starts_in_runs(const Chunk& chunk) {
  const size_t looked_at = std::min<size_t>(chunk.pairs.size(), 1 << 12);
  size_t changes = 0;
  for (size_t at = 1; at < looked_at; ++at)
    changes += chunk.pairs[at].user != chunk.pairs[at - 1].user;
  return changes < looked_at / 2;
}

}  // namespace

std::vector<PairRun> in_bands_of_users(ParsedRows& parsed) {
  const size_t users = parsed.users.slot_count();
  const int shift = static_cast<int>(std::bit_width(users)) - band_bits;
  std::vector<PairRun> runs;
  std::array<std::vector<PairRun>, bands> banded;
  Chunk spare;
  for (Chunk& chunk : parsed.chunks) {
    if (users <= users_in_cache || starts_in_runs(chunk)) {
      runs.push_back({&chunk, {0, std::ssize(chunk.pairs)}});
      continue;
    }
    const BandStarts starts = sort_into_bands(chunk, shift, spare);
    for (int band = 0; band < bands; ++band) {
      banded[band].push_back({&chunk, {starts[band], starts[band + 1]}});
    }
  }
  for (const auto& band : banded) runs.insert(runs.end(), band.begin(), band.end());
  std::erase_if(runs, [](const PairRun& run) { return run.places.empty(); });
  return runs;
}

std::vector<PairRun> in_order_read(ParsedRows& parsed) {
  std::vector<PairRun> runs;
  for (Chunk& chunk : parsed.chunks) {
    for (const auto& [origin, first] : chunk.places) {
      if (!runs.empty() && runs.back().chunk == &chunk) runs.back().places.end = first;
      runs.push_back({&chunk, {first, std::ssize(chunk.pairs)}, origin});
    }
  }
  std::erase_if(runs, [](const PairRun& run) { return run.places.empty(); });
  return runs;
}

}  // namespace ratesynth::input
