#include "ratesynth/sampling/alias_rows.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace ratesynth::sampling {
namespace {

/// Stable, and a byte at a time, since a fit sorts every item again in each of its rounds.
void sort_by_falling_weight(std::span<AliasRows::Weighted> outcomes) {
  uint32_t varying = 0;
  for (const auto [outcome, weight] : outcomes) varying |= weight ^ outcomes[0].weight;
  std::vector<AliasRows::Weighted> before;
  for (int shift = 0; shift < 32; shift += 8) {
    if ((varying >> shift & 0xFF) == 0) continue;
    before.assign(outcomes.begin(), outcomes.end());
    std::array<uint32_t, 256> next{};
    for (const auto [outcome, weight] : before) ++next[~weight >> shift & 0xFF];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (const auto each : before) outcomes[next[~each.weight >> shift & 0xFF]++] = each;
  }
}

void fill_alias_row(std::span<AliasRows::Weighted> outcomes, std::span<AliasRows::Entry> row) {
  if (outcomes.empty()) return;
  if (!std::ranges::is_sorted(outcomes, std::greater(), &AliasRows::Weighted::weight)) {
    sort_by_falling_weight(outcomes);
  }
  double total = 0;
  for (size_t place = 0; const auto& [outcome, weight] : outcomes) {
    row[place++] = {{outcome, outcome}, 0};
    total += weight;
  }

  const double scale = static_cast<double>(row.size()) / std::max(total, 1.0);
  const auto share_of = [&](int64_t place) { return outcomes[place].weight * scale; };
  const auto settle = [&](int64_t place, double share, int64_t donor) {
    row[place].keep_below = static_cast<uint32_t>(std::clamp(share, 0.0, 1.0) * 0xFFFFFFFF);
    row[place].outcomes[1] = row[donor].outcomes[0];
    return share - 1;
  };
  // The outcomes are sorted, so donors come from the front and takers from the back.
  int64_t donor = 0;
  double spare = share_of(0);
  for (int64_t taker = std::ssize(row) - 1; donor < taker;) {
    if (spare < 1) {
      spare = share_of(donor + 1) + settle(donor, spare, donor + 1);
      ++donor;
    } else {
      spare += settle(taker, share_of(taker), donor);
      --taker;
    }
  }
}

}  // namespace

AliasRows::AliasRows(const NodeTables& node, LookupTable<int64_t> offsets,
                     std::span<const Weighted> outcomes)
    : offsets_(std::move(offsets)) {
  const NodeTables makers = node.for_table_of(entries() * int64_t{sizeof(Entry)});
  entries_ = makers.zeros<Entry>(entries());
  std::vector<Weighted> own;
  makers.split(std::ssize(offsets_) - 1, [&](int64_t row) {
    own.assign(outcomes.begin() + offsets_[row], outcomes.begin() + offsets_[row + 1]);
    fill_alias_row(own, std::span(entries_).subspan(offsets_[row], own.size()));
  });
}

void AliasRows::add_row(std::span<Weighted> outcomes) {
  entries_.resize(entries_.size() + outcomes.size());
  offsets_.push_back(std::ssize(entries_));
  fill_alias_row(outcomes, std::span(entries_).last(outcomes.size()));
}

}  // namespace ratesynth::sampling
