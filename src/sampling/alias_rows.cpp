#include "ratesynth/sampling/alias_rows.hpp"

#include <algorithm>

namespace ratesynth::sampling {
namespace {

void fill_alias_row(std::span<AliasRows::Weighted> outcomes, std::span<AliasRows::Entry> row) {
  if (outcomes.empty()) return;
  if (!std::ranges::is_sorted(outcomes, std::greater(), &AliasRows::Weighted::weight)) {
    std::ranges::stable_sort(outcomes, std::greater(), &AliasRows::Weighted::weight);
  }
  double total = 0;
  for (size_t place = 0; const auto& [outcome, weight] : outcomes) {
    row[place++] = {outcome, outcome, 0};
    total += weight;
  }

  const auto share_of = [&](int64_t place) {
    return outcomes[place].weight * static_cast<double>(row.size()) / std::max(total, 1.0);
  };
  const auto settle = [&](int64_t place, double share, int64_t donor) {
    row[place].keep_below = static_cast<uint32_t>(std::clamp(share, 0.0, 1.0) * 0xFFFFFFFF);
    row[place].alias = row[donor].outcome;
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
                     const std::function<void(int64_t, std::span<Weighted>)>& weigh)
    : offsets_(std::move(offsets)) {
  const NodeTables makers = node.for_table_of(entries() * int64_t{sizeof(Entry)});
  entries_ = makers.zeros<Entry>(entries());
  std::vector<Weighted> outcomes;
  makers.split(std::ssize(offsets_) - 1, [&](int64_t row) {
    outcomes.resize(offsets_[row + 1] - offsets_[row]);
    weigh(row, outcomes);
    fill_alias_row(outcomes, std::span(entries_).subspan(offsets_[row], outcomes.size()));
  });
}

void AliasRows::add_row(std::span<Weighted> outcomes) {
  entries_.resize(entries_.size() + outcomes.size());
  offsets_.push_back(std::ssize(entries_));
  fill_alias_row(outcomes, std::span(entries_).last(outcomes.size()));
}

}  // namespace ratesynth::sampling
