#include "ratesynth/sampling/alias_rows.hpp"

#include <algorithm>

namespace ratesynth::sampling {

void AliasRows::add_row(std::span<Weighted> outcomes) {
  if (!std::ranges::is_sorted(outcomes, std::greater(), &Weighted::weight)) {
    std::ranges::stable_sort(outcomes, std::greater(), &Weighted::weight);
  }
  double total = 0;
  for (const auto& [outcome, weight] : outcomes) {
    entries_.push_back({outcome, outcome, 0});
    total += weight;
  }
  offsets_.push_back(std::ssize(entries_));
  if (outcomes.empty()) return;

  const std::span row = std::span(entries_).last(outcomes.size());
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

}  // namespace ratesynth::sampling
