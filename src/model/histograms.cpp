#include "ratesynth/model/histograms.hpp"

#include <fmt/format.h>

#include <numeric>

#include "ratesynth/core/errors.hpp"

namespace ratesynth::model {
namespace {

std::vector<int32_t> row_lengths(const Histograms& histograms) {
  std::vector<int32_t> lengths(histograms.rows());
  for (int64_t row = 0; row < histograms.rows(); ++row) {
    lengths[row] = static_cast<int32_t>(histograms.keys_of(row).size());
  }
  return lengths;
}

/// The sums of the rows that this rank looks after, from all ranks' parts of them.
Histograms sum_own_rows(Collective& ranks, const Histograms& mine) {
  std::vector<int64_t> rows_for(ranks.size());
  std::vector<int64_t> entries_for(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const Range rows = even_share(mine.rows(), ranks.size(), rank);
    rows_for[rank] = rows.size();
    entries_for[rank] = mine.offsets[rows.end] - mine.offsets[rows.begin];
  }
  const ByRank<int32_t> lengths = exchange(ranks, row_lengths(mine), rows_for);
  const ByRank<int32_t> keys = exchange(ranks, mine.keys, entries_for);
  const ByRank<uint32_t> counts = exchange(ranks, mine.counts, entries_for);

  Histograms sums;
  Tally tally(keys.values.empty() ? 0 : std::ranges::max(keys.values) + 1);
  std::vector<int64_t> next = keys.offsets;
  for (int64_t row = 0; row < rows_for[ranks.rank()]; ++row) {
    for (int rank = 0; rank < ranks.size(); ++rank) {
      for (int32_t left = lengths.from(rank)[row]; left > 0; --left, ++next[rank]) {
        tally.add(keys.values[next[rank]], counts.values[next[rank]]);
      }
    }
    tally.move_into(sums);
  }
  return sums;
}

template <class T>
std::vector<T> concatenated(Collective& ranks, const std::vector<T>& mine) {
  const Buffer<T> all = gather_all(ranks, mine).values;
  return {all.begin(), all.end()};
}

}  // namespace

int64_t Histograms::total_of(int64_t row) const {
  const auto row_counts = counts_of(row);
  return std::accumulate(row_counts.begin(), row_counts.end(), int64_t{0});
}

void Tally::move_into(Histograms& histograms) {
  // Scanning beats sorting once a fair share of the keys occur.
  if (seen_.size() * 32 < counts_.size()) {
    std::ranges::sort(seen_);
  } else {
    seen_.clear();
    for (int32_t key = 0; key < std::ssize(counts_); ++key) {
      if (counts_[key] > 0) seen_.push_back(key);
    }
  }
  for (const int32_t key : seen_) {
    histograms.keys.push_back(key);
    histograms.counts.push_back(std::exchange(counts_[key], 0));
  }
  histograms.offsets.push_back(std::ssize(histograms.keys));
  seen_.clear();
}

Histograms sum_histograms(Collective& ranks, Histograms mine) {
  if (ranks.size() == 1) return mine;
  // Summing before gathering keeps a rank's memory near the size of the result.
  mine = sum_own_rows(ranks, mine);
  const std::vector<int32_t> lengths = concatenated(ranks, row_lengths(mine));
  return {offsets_of(std::vector<int64_t>(lengths.begin(), lengths.end())),
          concatenated(ranks, mine.keys), concatenated(ranks, mine.counts)};
}

void validate(const Histograms& histograms, std::string_view name, int64_t rows,
              Range allowed_keys) {
  const auto check = [&](bool condition, std::string_view problem) {
    if (!condition) throw Error(fmt::format("its {} histograms {}", name, problem));
  };
  const auto rises = [](const auto& values) {
    return std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
  };
  check(histograms.rows() == rows && histograms.offsets.front() == 0 && rises(histograms.offsets) &&
            histograms.offsets.back() == std::ssize(histograms.keys) &&
            histograms.counts.size() == histograms.keys.size(),
        "have the wrong shape");
  check(std::ranges::count(histograms.counts, 0U) == 0, "hold a count of zero");
  for (int64_t row = 0; row < rows; ++row) {
    const auto keys = histograms.keys_of(row);
    check(rises(keys) && allowed_keys.contains(keys.front()) && allowed_keys.contains(keys.back()),
          "hold keys out of order or out of range");
  }
}

}  // namespace ratesynth::model
