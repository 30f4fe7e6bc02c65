#include "ratesynth/evaluate/splits.hpp"

#include <unordered_map>

#include "ratesynth/core/random.hpp"
#include "ratesynth/core/user_block.hpp"

namespace ratesynth::evaluate {

Split split_interactions(const Interactions& rows, uint64_t seed) {
  constexpr double test_share = 0.2;
  Split split;
  split.training.item_count = split.test.item_count = rows.item_count;
  for (int64_t user = 0; user < rows.users(); ++user) {
    RandomStream random(seed, Purpose("evaluation split"), user);
    for (const int32_t item : rows.row(user)) {
      (random.uniform() < test_share ? split.test : split.training).items.push_back(item);
    }
    split.training.offsets.push_back(std::ssize(split.training.items));
    split.test.offsets.push_back(std::ssize(split.test.items));
  }
  return split;
}

Split split_by_time(const Users& users, int64_t moment) {
  const Events& events = users.events;
  UserBlock block;
  block.rows.item_count = block.held_out.item_count = users.rows.item_count;
  const auto add = [](Events& part, std::span<const int32_t> items) {
    part.items.insert(part.items.end(), items.begin(), items.end());
    part.offsets.push_back(std::ssize(part.items));
  };
  for (int64_t user = 0; user < events.users(); ++user) {
    const auto times = events.times_of(user);
    const size_t past = std::ranges::upper_bound(times, moment) - times.begin();
    if (past == 0) continue;
    add(block.events, events.items_of(user).first(past));
    add(block.held_out_events, events.items_of(user).subspan(past));
  }
  derive_rows(block);
  return {std::move(block.rows), std::move(block.held_out)};
}

int64_t scored_users(int64_t users, int64_t items) {
  constexpr int64_t most_scores = 400'000'000;
  return std::min(users, std::max<int64_t>(10'000, most_scores / std::max<int64_t>(items, 1)));
}

Split with_bounded_test(Split split, uint64_t seed) {
  const int64_t users = split.training.users();
  const int64_t scored = scored_users(users, split.training.item_count);
  if (scored == users) return split;
  const std::vector<int64_t> order = random_users(users, users, seed);
  return {rows_of(split.training, order), rows_of(split.test, std::span(order).first(scored))};
}

Halves split_users(const Users& users, uint64_t seed) {
  const std::vector<int64_t> order = random_users(users.count(), users.count(), seed);
  const auto middle = order.begin() + divide_up(users.count(), 2);
  return {chosen_users(users, {order.begin(), middle}), chosen_users(users, {middle, order.end()})};
}

std::vector<Halves> halvings_of(const Users& users, uint64_t seed) {
  const int64_t room = 1'000'000 / std::max(users.rows.size(), users.events.size());
  std::vector<Halves> halvings(users.count() < 2 ? 0 : std::clamp<int64_t>(room, 2, 16));
  for (Halves& halves : halvings) halves = split_users(users, seed++);
  return halvings;
}

// The first steps of a Fisher-Yates shuffle, over an array that stores only what has moved.
std::vector<int64_t> random_users(int64_t total, int64_t count, uint64_t seed) {
  RandomStream random(seed, Purpose("random users"), 0);
  std::unordered_map<int64_t, int64_t> moved;
  const auto at = [&](int64_t place) -> int64_t& {
    return moved.try_emplace(place, place).first->second;
  };
  std::vector<int64_t> users(std::min(total, count));
  for (int64_t place = 0; place < std::ssize(users); ++place) {
    const int64_t displaced = at(place);
    users[place] = std::exchange(at(place + random.below(total - place)), displaced);
  }
  return users;
}

Interactions unclustered_baseline(const Interactions& rows, uint64_t seed) {
  RandomStream random(seed, Purpose("unclustered baseline"), 0);
  std::vector<int64_t> draws(rows.users());
  for (int64_t draw = 0; draw < rows.size(); ++draw)
    ++draws[std::ranges::upper_bound(rows.offsets, random.below(rows.size())) -
            rows.offsets.begin() - 1];

  Interactions baseline;
  baseline.item_count = rows.item_count;
  for (const int64_t count : draws) {
    for (int64_t draw = 0; draw < count; ++draw)
      baseline.items.push_back(rows.items[random.below(rows.size())]);
    if (count > 0) baseline.offsets.push_back(std::ssize(baseline.items));
  }
  return as_sets(baseline);
}

}  // namespace ratesynth::evaluate
