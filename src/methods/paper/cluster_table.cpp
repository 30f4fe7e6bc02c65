#include "methods/paper/cluster_table.hpp"

#include <cmath>

namespace ratesynth::methods::paper {
namespace {

constexpr int32_t narrow_limit = std::numeric_limits<uint16_t>::max();

/// n draws hold about n^2 / 2 pairs, each equal with the summed squares of the probabilities.
int32_t draws_before_a_repeat(std::span<const uint32_t> weights) {
  constexpr double tolerated_repeats = 0.15;
  double total = 0;
  double squares = 0;
  for (const double weight : weights) {
    total += weight;
    squares += weight * weight;
  }
  return 1 + static_cast<int32_t>(total * std::sqrt(2 * tolerated_repeats / squares));
}

template <class Item>
LookupTable<Item> outcome_items(const ClusterTable& table, int32_t catalogue) {
  LookupTable<Item> outcomes(table.rejected_outcome + size_t{2}, static_cast<Item>(catalogue));
  auto next = outcomes.begin();
  for (size_t place = 0; place < table.support.size(); ++place) {
    next = std::fill_n(next, table.alias ? 1 : table.weights[place],
                       static_cast<Item>(table.support[place]));
  }
  return outcomes;
}

}  // namespace

ClusterTable::ClusterTable(const Model& model, const ClusterHistograms& histograms,
                           int32_t cluster) {
  const Histograms& items = histograms.items;
  support = items.keys_of(cluster);
  weights = items.counts_of(cluster);
  likely_distinct_draws = draws_before_a_repeat(weights);

  // This choice decides which users a seed gives, so it is part of the format.
  constexpr int64_t urn_in_cache = 1 << 17;
  const int64_t urn_size = items.total_of(cluster);
  if (urn_size <= std::clamp<int64_t>(3 * std::ssize(support), urn_in_cache, 1 << 29)) {
    rejected_outcome = static_cast<uint32_t>(urn_size);
    spare_patterns = static_cast<uint32_t>((int64_t{1} << 32) % urn_size);
  } else if (model.items() > narrow_limit && 3 * std::ssize(support) > model.items()) {
    std::vector<uint32_t> by_item(model.items());
    for (size_t place = 0; place < support.size(); ++place)
      by_item[support[place]] = weights[place];
    alias.emplace(by_item);
    rejected_outcome = model.items();
    return;
  } else {
    alias.emplace(weights);
    rejected_outcome = static_cast<uint32_t>(support.size());
  }
  if (model.items() <= narrow_limit) {
    narrow_items = outcome_items<uint16_t>(*this, model.items());
  } else {
    wide_items = outcome_items<uint32_t>(*this, model.items());
  }
}

// Exponential clocks with the weights as rates ring in the order of sampling without replacement
// (Efraimidis and Spirakis 2006). They have no memory, so the race may start part of the way in.
void complete_by_race(const ClusterTable& table, RandomStream random, std::span<uint32_t> items,
                      int32_t drawn) {
  const std::span<uint32_t> taken = items.first(drawn);
  std::ranges::sort(taken);
  auto next_taken = taken.begin();
  std::vector<std::pair<double, uint32_t>> clocks;
  for (size_t place = 0; place < table.support.size(); ++place) {
    const auto item = static_cast<uint32_t>(table.support[place]);
    if (next_taken != taken.end() && *next_taken == item) {
      ++next_taken;
    } else {
      clocks.emplace_back(random.exponential() / table.weights[place], item);
    }
  }
  const auto winners_end = clocks.begin() + (std::ssize(items) - drawn);
  std::nth_element(clocks.begin(), winners_end, clocks.end());
  std::transform(clocks.begin(), winners_end, items.begin() + drawn,
                 [](const auto& clock) { return clock.second; });
}

}  // namespace ratesynth::methods::paper
