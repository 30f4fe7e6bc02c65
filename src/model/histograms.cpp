#include "ratesynth/model/histograms.hpp"

#include <fmt/format.h>

#include <numeric>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/node_rows.hpp"
#include "ratesynth/core/random.hpp"

namespace ratesynth::model {
namespace {

/// A place in the histograms' order.
struct Cell {
  int64_t row;
  int64_t key;
  // NOLINTNEXTLINE(modernize-use-nullptr): the check misreads the 0 that this is compared with.
  auto operator<=>(const Cell&) const = default;
};

/// Where each rank's stretch starts, and the last ends. From a sample of all ranks' entries, so
/// that the stretches hold about equally many, even if most are in one row.
std::vector<Cell> even_stretches(Collective& ranks, const Histograms& mine) {
  constexpr int64_t samples_for_each_rank = 64;
  const std::vector<int64_t> before = gather_offsets(ranks, std::ssize(mine.keys));
  const Range own{before[ranks.rank()], before[ranks.rank() + 1]};
  const int64_t step = 1 + before.back() / (samples_for_each_rank * ranks.size());
  std::vector<Cell> sample;
  for (int64_t first = own.begin; first < own.end; first += step) {
    // At random, or ranks with like histograms would all give the same cells.
    const int64_t entry = first - own.begin + random_key(0, Purpose("stretches"), first)[0] % step;
    if (entry >= own.size()) break;
    sample.push_back({std::ranges::upper_bound(mine.offsets, entry) - mine.offsets.begin() - 1,
                      mine.keys[entry]});
  }
  Buffer<Cell> all = gather_all(ranks, sample).values;
  std::ranges::sort(all);
  std::vector<Cell> starts(ranks.size() + 1, {0, 0});
  for (int rank = 1; rank < ranks.size() && !all.empty(); ++rank) {
    starts[rank] = all[even_share(std::ssize(all), ranks.size(), rank).begin];
  }
  starts.back() = {mine.rows() - 1, int64_t{int32_limit} + 1};
  return starts;
}

/// The rows that a rank's stretch touches. Neighbours have one in common.
Range rows_of(std::span<const Cell> starts, int rank) {
  return {starts[rank].row, starts[rank + 1].row + 1};
}

/// The sums of this rank's stretch, from all ranks' parts of it.
Histograms sum_own_stretch(Collective& ranks, const Histograms& mine,
                           std::span<const Cell> starts) {
  const auto entry_at = [&](Cell cell) {
    return std::ranges::lower_bound(mine.keys_of(cell.row), cell.key) -
           mine.keys_of(cell.row).begin() + mine.offsets[cell.row];
  };
  std::vector<int32_t> own_lengths;
  std::vector<int64_t> rows_for(ranks.size());
  std::vector<int64_t> entries_for(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const Range rows = rows_of(starts, rank);
    const Range entries{entry_at(starts[rank]), entry_at(starts[rank + 1])};
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      own_lengths.push_back(static_cast<int32_t>(
          overlap(entries, {mine.offsets[row], mine.offsets[row + 1]}).size()));
    }
    rows_for[rank] = rows.size();
    entries_for[rank] = entries.size();
  }
  const ByRank<int32_t> lengths = exchange(ranks, own_lengths, rows_for);
  const ByRank<int32_t> keys = exchange(ranks, mine.keys, entries_for);
  const ByRank<uint32_t> counts = exchange(ranks, mine.counts, entries_for);

  Histograms sums;
  Tally tally;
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
  if (ranks.size() == 1 || mine.rows() == 0) return mine;
  Histograms all{LookupTable<int64_t>(mine.offsets.size()), {}, {}};
  const std::vector<Cell> starts = even_stretches(ranks, mine);
  // Summing before gathering keeps a rank's memory near the size of the result.
  mine = sum_own_stretch(ranks, mine, starts);
  std::vector<int32_t> own_lengths(mine.rows());
  for (int64_t row = 0; row < mine.rows(); ++row)
    own_lengths[row] = static_cast<int32_t>(mine.keys_of(row).size());
  const ByRank<int32_t> lengths = gather_all(ranks, own_lengths);
  for (int rank = 0; rank < ranks.size(); ++rank) {
    for (int64_t row = starts[rank].row; const int32_t length : lengths.from(rank))
      all.offsets[++row] += length;
  }
  std::partial_sum(all.offsets.begin(), all.offsets.end(), all.offsets.begin());
  all.keys = gather_on_node(ranks, mine.keys);
  all.counts = gather_on_node(ranks, mine.counts);
  return all;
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
