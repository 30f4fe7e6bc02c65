#include "ratesynth/evaluate/users.hpp"

#include <unordered_map>

namespace ratesynth::evaluate {
namespace {

void add_history(Events& events, const Events& other, int64_t user) {
  if (other.users() > 0) events.add_users(other, {user, user + 1});
}

}  // namespace

void Users::add(const Interactions& other_rows, const Events& other_events, Range users) {
  rows.item_count = other_rows.item_count;
  rows.add_rows(other_rows, users);
  for (int64_t user = users.begin; user < users.end; ++user)
    add_history(events, other_events, user);
}

Users chosen_users(const Users& all, std::span<const int64_t> chosen) {
  Users users;
  users.rows.item_count = all.rows.item_count;
  for (const int64_t user : chosen) users.add(all, {user, user + 1});
  return users;
}

Users without_unused_items(Users users) {
  // A map, because a scaled catalogue can be far larger than the rows.
  std::unordered_map<int32_t, int32_t> numbers;
  for (const int32_t item : users.rows.items) numbers.try_emplace(item);
  std::vector<int32_t> used;
  used.reserve(numbers.size());
  for (const auto& entry : numbers) used.push_back(entry.first);
  std::sort(used.begin(), used.end());
  users.rows.item_count = 0;
  for (const int32_t item : used) numbers[item] = users.rows.item_count++;
  for (int32_t& item : users.rows.items) item = numbers[item];
  for (int32_t& item : users.events.items) item = numbers[item];
  return users;
}

Users renumbered(const Users& users, const std::vector<int32_t>& numbers, int32_t variants,
                 int32_t item_count) {
  const Interactions& rows = users.rows;
  Users result;
  result.rows.item_count = item_count;
  std::vector<std::pair<int32_t, int64_t>> entries;
  for (int64_t user = 0; user < rows.users(); ++user) {
    entries.clear();
    for (int64_t entry = rows.offsets[user]; entry < rows.offsets[user + 1]; ++entry) {
      entries.emplace_back(numbers[rows.items[entry] / variants], entry);
    }
    if (entries.empty()) continue;
    if (!std::is_sorted(entries.begin(), entries.end())) std::sort(entries.begin(), entries.end());
    int32_t previous = -1;
    for (const auto& [item, entry] : entries) {
      if (std::exchange(previous, item) == item) continue;
      result.rows.items.push_back(item);
      if (!rows.values.empty()) result.rows.values.push_back(rows.values[entry]);
    }
    result.rows.offsets.push_back(std::ssize(result.rows.items));
    add_history(result.events, users.events, user);
  }
  for (int32_t& item : result.events.items) item = numbers[item / variants];
  return result;
}

}  // namespace ratesynth::evaluate
