#include "methods/paper/rating_table.hpp"

#include <bit>

namespace ratesynth::methods::paper {
namespace {

void fill_urns(const Model& model, const ClusterHistograms& histograms, int32_t cluster,
               RatingTable& table) {
  const Histograms& items = histograms.items;
  const Histograms& levels = histograms.ratings;
  if (model.rating_scale.levels.size() <= 16) {
    table.nibbles.resize(divide_up(items.total_of(cluster), 8));
  }
  const int64_t end = levels.offsets[items.offsets[cluster + 1]];
  for (int64_t bar = levels.offsets[items.offsets[cluster]], next = 0; bar < end; ++bar) {
    const auto level = static_cast<uint32_t>(levels.keys[bar]);
    if (table.nibbles.empty()) {
      table.levels.insert(table.levels.end(), levels.counts[bar], static_cast<uint16_t>(level));
      continue;
    }
    for (const int64_t last = next + levels.counts[bar]; next < last; ++next) {
      table.nibbles[next / 8] |= level << next % 8 * 4;
    }
  }
}

}  // namespace

RatingTable::RatingTable(const Model& model, const ClusterHistograms& histograms, int32_t cluster)
    : scale(model.rating_scale.levels) {
  const Histograms& items = histograms.items;
  if (model.cluster_sizes[cluster] == 1) {
    for (int64_t entry = items.offsets[cluster]; entry < items.offsets[cluster + 1]; ++entry) {
      sole_row.push_back(scale[histograms.ratings.keys_of(entry).front()]);
    }
    return;
  }
  constexpr int64_t most_places_for_each_item = 8;
  if (model.items() > most_places_for_each_item * std::ssize(items.keys_of(cluster))) {
    groups.resize(divide_up(model.items(), 32));
  }
  for (int64_t entry = items.offsets[cluster]; entry < items.offsets[cluster + 1]; ++entry) {
    const int32_t item = items.keys[entry];
    const uint32_t before = first.back();
    if (groups.empty()) {
      first.resize(item + 1, before);
    } else {
      ItemGroup& group = groups[item / 32];
      if (group.present == 0) group.present_before = static_cast<uint32_t>(first.size() - 1);
      group.present |= 1U << item % 32;
    }
    first.push_back(before + items.counts[entry]);
  }
  fill_urns(model, histograms, cluster, *this);

  const auto bits = static_cast<int>(std::bit_width(std::ranges::max(items.counts_of(cluster))));
  if (bits + std::bit_width(first.back()) > 32) return;
  count_bits = bits;
  for (size_t place = 0; place + 1 < first.size(); ++place) {
    first[place] = first[place] << bits | (first[place + 1] - first[place]);
  }
}

}  // namespace ratesynth::methods::paper
