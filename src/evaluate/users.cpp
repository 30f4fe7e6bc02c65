#include "ratesynth/evaluate/users.hpp"

#include <numeric>

namespace ratesynth::evaluate {

void Users::add(const Interactions& other_rows, const Events& other_events,
                const Columns& other_attributes, Range users) {
  rows.item_count = other_rows.item_count;
  rows.add_rows(other_rows, users);
  if (other_events.users() > 0) events.add_users(other_events, users);
  for (int64_t user = users.begin; user < users.end; ++user)
    add_values(attributes, other_attributes, std::array{static_cast<int32_t>(user)});
}

void Users::add(const Users& other, Range users) {
  add(other.rows, other.events, other.attributes, users);
  legend = other.legend;
}

void add_values(Columns& to, const Columns& from, std::span<const int32_t> places) {
  for (const auto& column : from) {
    const auto add = [&]<class Values>(const Values& values) {
      auto& own = std::get<Values>(to.try_emplace(column.first, Values()).first->second);
      for (const int32_t place : places) own.push_back(values[place]);
    };
    std::visit(add, column.second);
  }
}

std::shared_ptr<const Legend> legend_of(Schema schema, const ItemTable& table,
                                        std::span<const int32_t> numbers, int32_t variants) {
  const auto legend = std::make_shared<Legend>(Legend{std::move(schema)});
  const int64_t rows = std::ssize(numbers) * variants;
  const bool fits = variants == 1 || rows <= 20'000'000;
  legend->schema.item_columns = fits ? table.columns : std::vector<ColumnSpec>();
  if (legend->schema.item_columns.empty()) return legend;
  std::vector<int32_t> places(std::ranges::max(numbers) + 1);
  for (int32_t item = 0; const int32_t number : numbers) places[number] = variants * item++;
  add_values(legend->item_attributes, table.rows({0, rows}), places);
  return legend;
}

Users chosen_users(const Users& all, std::vector<int64_t> chosen) {
  std::ranges::sort(chosen);
  Users users;
  for (const int64_t user : chosen) users.add(all, {user, user + 1});
  return users;
}

Interactions rows_of(const Interactions& rows, std::span<const int64_t> users) {
  Interactions chosen;
  chosen.item_count = rows.item_count;
  for (const int64_t user : users) chosen.add_row(rows.row(user), rows.row_values(user));
  return chosen;
}

Interactions as_sets(const Interactions& lists) {
  Interactions rows;
  rows.item_count = lists.item_count;
  const auto item_at = [&](int64_t entry) { return lists.items[entry]; };
  std::vector<int64_t> entries;
  for (int64_t user = 0; user < lists.users(); ++user) {
    entries.resize(lists.degree(user));
    std::iota(entries.begin(), entries.end(), lists.offsets[user]);
    if (!std::ranges::is_sorted(lists.row(user))) std::ranges::stable_sort(entries, {}, item_at);
    for (int32_t previous = -1; const int64_t entry : entries) {
      if (std::exchange(previous, item_at(entry)) == item_at(entry)) continue;
      rows.items.push_back(lists.items[entry]);
      if (!lists.values.empty()) rows.values.push_back(lists.values[entry]);
    }
    rows.offsets.push_back(std::ssize(rows.items));
  }
  return rows;
}

// Without a table by item, because a scaled catalogue can be far larger than the rows.
Users without_unused_items(Users users) {
  Buffer<int32_t> used = users.rows.items;
  std::ranges::sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  return renumbered(std::move(users), static_cast<int32_t>(used.size()), [&](int32_t item) {
    return static_cast<int32_t>(std::ranges::lower_bound(used, item) - used.begin());
  });
}

}  // namespace ratesynth::evaluate
