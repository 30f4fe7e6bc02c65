#include "input/exchange/parsed_rows.hpp"

#include <cmath>

#include "input/errors.hpp"

namespace ratesynth::input {
namespace {

std::vector<RatingBin> merged_into_few(const std::vector<RatingBin>& fine) {
  constexpr size_t most_unmerged = 12;
  constexpr double ranges = 10;
  if (fine.size() <= most_unmerged) return fine;
  const double lowest = fine.front().lowest;
  const double highest = fine.back().highest;
  // Play counts would all fall into the first of ten equal ranges.
  const bool by_digits = lowest >= 0 && highest >= 1000 && highest >= 100 * lowest;
  const auto range_of = [&](double rating) {
    if (by_digits) return std::floor(std::log10(std::max(rating, 0.1)));
    return std::min(ranges - 1, std::floor((rating - lowest) * ranges / (highest - lowest)));
  };
  std::vector<RatingBin> bins;
  for (const RatingBin& bin : fine) {
    if (bins.empty() || range_of(bin.lowest) != range_of(bins.back().lowest))
      bins.push_back({bin.lowest});
    bins.back().highest = bin.highest;
    bins.back().count += bin.count;
  }
  return bins;
}

}  // namespace

ParsedRows::ParsedRows(const ReadOptions& options)
    : schema(schema_of(options.timeline, options.keep_ratings)),
      threshold_(options.threshold.value_or(-INFINITY)),
      keeps_ratings_(options.keep_ratings) {}

void ParsedRows::keep(const std::vector<KeptColumn>& columns) {
  if (kept.empty()) kept = columns;
  kept_cells.resize(kept.size());
  if (!std::ranges::equal(kept, columns, {}, &KeptColumn::name, &KeptColumn::name))
    fail("the columns to keep have other names in one file than in another");
}

void ParsedRows::add(std::span<const uint32_t> user_codes, const uint32_t* item_codes,
                     const double* ratings, std::span<const int64_t> times,
                     std::span<const Buffer<int64_t>> kept_codes) {
  const size_t count = user_codes.size();
  if (count == 0) return;
  const bool is_new_place = chunks.empty() || (schema.order && chunks.back().place != place);
  if (is_new_place || chunks.back().pairs.size() + count > chunks.back().pairs.capacity()) {
    const size_t grown =
        is_new_place ? 1 << 14 : std::min<size_t>(16 * chunks.back().pairs.capacity(), 1 << 22);
    const size_t capacity = std::max(grown, count);
    Chunk& chunk = chunks.emplace_back(
        Chunk{place, {}, {}, std::vector<Buffer<int64_t>>(times.empty() ? 0 : 1 + kept.size())});
    reserve_in_huge_pages(chunk.pairs, capacity);
    if (keeps_ratings_) reserve_in_huge_pages(chunk.ratings, capacity);
    for (auto& column : chunk.columns) reserve_in_huge_pages(column, capacity);
  }
  Chunk& chunk = chunks.back();
  for (size_t at = 0; at < chunk.columns.size(); ++at)
    append(chunk.columns[at], (at == 0 ? times : kept_codes[at - 1]).first(count));
  chunk.pairs.resize(chunk.pairs.size() + count);
  Pair* pairs = &chunk.pairs[chunk.pairs.size() - count];
  if (ratings == nullptr) {
    for (size_t at = 0; at < count; ++at) pairs[at] = {user_codes[at], item_codes[at] << 1 | 1};
    return;
  }
  for (size_t at = 0; at < count; ++at) {
    // The threshold meets the rating before it is rounded to a float, so 3.1 is not above 3.1.
    pairs[at] = {user_codes[at], item_codes[at] << 1 | (ratings[at] > threshold_ ? 1 : 0)};
  }
  if (keeps_ratings_) append(chunk.ratings, std::span(ratings, count));
  tallies_.resize(1 << (32 - tally_shift));
  for (const double rating : std::span(ratings, count)) {
    const uint32_t bits = sortable_bits(static_cast<float>(rating));
    Tally& tally = tallies_[bits >> tally_shift];
    ++tally.count;
    if (bits != tally.lowest)
      tally = {tally.count, std::min(tally.lowest, bits), std::max(tally.highest, bits)};
  }
}

std::vector<RatingBin> ParsedRows::histogram(Collective& ranks) const {
  Range used{INT64_MAX, 0};
  for (int64_t at = 0; at < std::ssize(tallies_); ++at) {
    if (tallies_[at].count > 0) used = {std::min(used.begin, at), at + 1};
  }
  used = {reduce(ranks, used.begin, Reduction::min), reduce(ranks, used.end, Reduction::max)};
  if (used.empty()) return {};
  const auto reduced = [&](auto member, Reduction reduction) {
    std::vector<int64_t> values(used.size(), Tally().*member);
    for (int64_t at = 0; at < used.size() && !tallies_.empty(); ++at)
      values[at] = tallies_[used.begin + at].*member;
    ranks.allreduce(values, reduction);
    return values;
  };
  const auto counts = reduced(&Tally::count, Reduction::sum);
  const auto lowest = reduced(&Tally::lowest, Reduction::min);
  const auto highest = reduced(&Tally::highest, Reduction::max);
  std::vector<RatingBin> fine;
  for (int64_t at = 0; at < used.size(); ++at) {
    if (counts[at] > 0)
      fine.push_back({from_sortable_bits(lowest[at]), from_sortable_bits(highest[at]), counts[at]});
  }
  return merged_into_few(fine);
}

}  // namespace ratesynth::input
