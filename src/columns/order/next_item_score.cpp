#include <algorithm>

#include "columns/order/fit_steps.hpp"

namespace ratesynth::columns {
namespace {

/// Whole numbers in proportion to 1 / step.
int32_t weight_of(int64_t step) { return static_cast<int32_t>(6 / step); }

struct Follower {
  int32_t item;
  int32_t weight;
};

/// For each item, those that most often came within `most_steps` after it.
std::vector<std::vector<Follower>> followers_of(const Events& visits, Range users, int32_t items) {
  const std::vector<Window> windows = windows_of(visits, users, items);
  std::vector<std::vector<Follower>> followers(items);
  std::vector<int32_t> weights(items);
  for (auto window = windows.begin(); window != windows.end();) {
    const int32_t item = window->front();
    std::vector<Follower>& row = followers[item];
    for (; window != windows.end() && window->front() == item; ++window) {
      for (int64_t step = 1; step <= most_steps && (*window)[step] >= 0; ++step) {
        const int32_t next = (*window)[step];
        if (weights[next] == 0) row.push_back({next, 0});
        weights[next] += weight_of(step);
      }
    }
    for (Follower& follower : row) follower.weight = std::exchange(weights[follower.item], 0);
    if (std::ssize(row) <= most_followers) continue;
    std::ranges::nth_element(
        row, row.begin() + most_followers, std::greater(),
        [](Follower follower) { return std::pair(follower.weight, follower.item); });
    row.resize(most_followers);
  }
  return followers;
}

/// From 1 for the highest score down to 0 at `last_foreseen_rank`. It clears the scores.
double gain_of(int32_t wanted, std::span<const int32_t> scored, std::vector<int32_t>& scores) {
  const int32_t own = std::exchange(scores[wanted], 0);
  int64_t half_ranks = 0;
  for (const int32_t item : scored) {
    const int32_t score = std::exchange(scores[item], 0);
    half_ranks += (score > own ? 1 : 0) + (score >= own ? 1 : 0);
  }
  return own > 0 ? std::max(0.0, 1 - static_cast<double>(half_ranks) / (2 * last_scored_rank)) : 0;
}

}  // namespace

double next_item_score(const Events& visits, Range users, int32_t items, int64_t least_back) {
  const auto followers = followers_of(visits, users, items);
  std::vector<int32_t> scores(items);
  std::vector<int32_t> scored;
  double sum = 0;
  for (int64_t user = users.begin; user < users.end; ++user) {
    const std::span<const int32_t> history = visits.items_of(user);
    for (int64_t place = std::max<int64_t>(1, std::ssize(history) - predicted_events);
         place < std::ssize(history); ++place) {
      scored.clear();
      for (int64_t back = least_back; back <= std::min(most_steps, place); ++back) {
        for (const Follower follower : followers[history[place - back]]) {
          scored.push_back(follower.item);
          scores[follower.item] += weight_of(back) * follower.weight;
        }
        // The user's own steps are no evidence.
        for (int64_t step = 1; step <= most_steps && place - back + step < std::ssize(history);
             ++step) {
          int32_t& score = scores[history[place - back + step]];
          score = std::max(0, score - weight_of(back) * weight_of(step));
        }
      }
      for (const int32_t item : history.first(place)) scores[item] = 0;
      sum += gain_of(history[place], scored, scores);
    }
  }
  return sum;
}

}  // namespace ratesynth::columns
