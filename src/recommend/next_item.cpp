#include "ratesynth/recommend/next_item.hpp"

#include <algorithm>
#include <array>

namespace ratesynth::recommend {
namespace {

/// 6 / step: whole numbers, so that equal scores tie exactly.
constexpr std::array<float, 3> step_weights{6, 3, 2};

/// For each item, its places in `events.items` and the ends of the histories that they are in.
std::vector<std::vector<Range>> occurrences_of(const Events& events) {
  std::vector<std::vector<Range>> occurrences(
      events.items.empty() ? 0 : int64_t{std::ranges::max(events.items)} + 1);
  for (int64_t user = 0; user < events.users(); ++user) {
    const int64_t end = events.offsets[user + 1];
    for (int64_t place = events.offsets[user]; place < end; ++place) {
      occurrences[events.items[place]].push_back({place, end});
    }
  }
  return occurrences;
}

}  // namespace

NextItem::NextItem(const Events& training, bool offers_repeats) : offers_repeats_(offers_repeats) {
  const auto occurrences = occurrences_of(training);
  scores_.resize(occurrences.size());
  std::vector<int32_t> items;
  std::vector<float> weights;
  for (const std::vector<Range>& of_item : occurrences) {
    items.clear();
    weights.clear();
    for (const auto [place, end] : of_item) {
      for (int64_t step = 1; step <= std::ssize(step_weights) && place + step < end; ++step) {
        const int32_t follower = training.items[place + step];
        if (scores_[follower] == 0) items.push_back(follower);
        scores_[follower] += step_weights[step - 1];
      }
    }
    std::ranges::sort(items);
    for (const int32_t item : items) weights.push_back(std::exchange(scores_[item], 0));
    followers_.add_row(items, weights);
  }
}

std::vector<int32_t> NextItem::recommend(std::span<const int32_t> history, int32_t count) {
  std::vector<int32_t> scored;
  for (size_t step = 1; step <= std::min(step_weights.size(), history.size()); ++step) {
    const int32_t source = history[history.size() - step];
    if (source >= followers_.users()) continue;
    for (int64_t entry = followers_.offsets[source]; entry < followers_.offsets[source + 1];
         ++entry) {
      const int32_t item = followers_.items[entry];
      if (scores_[item] == 0) scored.push_back(item);
      scores_[item] += step_weights[step - 1] * followers_.values[entry];
    }
  }
  for (const int32_t item : history) {
    if (!offers_repeats_ && item < followers_.users()) scores_[item] = 0;
  }
  std::erase_if(scored, [&](int32_t item) { return scores_[item] == 0; });
  std::vector<int32_t> best(std::min<size_t>(count, scored.size()));
  std::ranges::partial_sort_copy(scored, best, [&](int32_t a, int32_t b) {
    return scores_[a] != scores_[b] ? scores_[a] > scores_[b] : a < b;
  });
  for (const int32_t item : scored) scores_[item] = 0;
  return best;
}

}  // namespace ratesynth::recommend
