#include "ratesynth/evaluate/splits.hpp"

#include <unordered_map>

#include "ratesynth/core/random.hpp"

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

Halves split_users(const Interactions& rows, uint64_t seed) {
  std::vector<int64_t> users = random_users(rows.users(), rows.users(), seed);
  const auto middle = users.begin() + divide_up(rows.users(), 2);
  std::sort(users.begin(), middle);
  std::sort(middle, users.end());
  return {rows_of(rows, {users.begin(), middle}), rows_of(rows, {middle, users.end()})};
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

Interactions rows_of(const Interactions& rows, std::span<const int64_t> users) {
  Interactions chosen;
  chosen.item_count = rows.item_count;
  for (const int64_t user : users) chosen.add_row(rows.row(user), rows.row_values(user));
  return chosen;
}

Interactions without_unused_items(Interactions rows) {
  // A map, because a scaled catalogue can be far larger than the rows.
  std::unordered_map<int32_t, int32_t> numbers;
  for (const int32_t item : rows.items) numbers.try_emplace(item);
  std::vector<int32_t> used;
  used.reserve(numbers.size());
  for (const auto& entry : numbers) used.push_back(entry.first);
  std::sort(used.begin(), used.end());
  rows.item_count = 0;
  for (const int32_t item : used) numbers[item] = rows.item_count++;
  for (int32_t& item : rows.items) item = numbers[item];
  return rows;
}

Interactions unclustered_baseline(const Interactions& rows, uint64_t seed) {
  RandomStream random(seed, Purpose("unclustered baseline"), 0);
  std::vector<int32_t> owners;
  owners.reserve(rows.size());
  for (int32_t user = 0; user < rows.users(); ++user) {
    owners.insert(owners.end(), rows.degree(user), user);
  }
  std::vector<int64_t> draws(rows.users());
  for (int64_t draw = 0; draw < rows.size(); ++draw) ++draws[owners[random.below(rows.size())]];

  Interactions baseline;
  baseline.item_count = rows.item_count;
  std::vector<int32_t> row;
  for (const int64_t count : draws) {
    row.resize(count);
    for (int32_t& item : row) item = rows.items[random.below(rows.size())];
    std::sort(row.begin(), row.end());
    row.erase(std::unique(row.begin(), row.end()), row.end());
    if (!row.empty()) baseline.add_row(row);
  }
  return baseline;
}

}  // namespace ratesynth::evaluate
