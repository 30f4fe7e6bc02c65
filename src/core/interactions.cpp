#include "ratesynth/core/interactions.hpp"

#include <algorithm>
#include <numeric>

#include "ratesynth/core/errors.hpp"

namespace ratesynth {
namespace {

template <class T>
void append(Buffer<T>& buffer, std::span<const T> more) {
  buffer.resize(buffer.size() + more.size());
  std::copy(more.begin(), more.end(), buffer.end() - std::ssize(more));
}

}  // namespace

void Interactions::add_row(std::span<const int32_t> row_items, std::span<const float> ratings) {
  append(items, row_items);
  append(values, ratings);
  offsets.push_back(std::ssize(items));
}

void Interactions::add_thinned_rows(const Interactions& from, int64_t most) {
  for (int64_t user = 0; user < from.users(); ++user) {
    const int64_t length = from.degree(user);
    const int64_t kept = std::min(length, most);
    for (int64_t place = 0; place < kept; ++place)
      items.push_back(from.row(user)[kept < length ? place * length / kept : place]);
    offsets.push_back(std::ssize(items));
  }
}

void Interactions::add_rows(const Interactions& other, Range other_users) {
  for (int64_t user = other_users.begin; user < other_users.end; ++user) {
    add_row(other.row(user), other.row_values(user));
  }
}

void Interactions::clear() {
  offsets.assign(1, 0);
  items.clear();
  values.clear();
}

Interactions transposed(const Interactions& rows) {
  Interactions columns;
  columns.item_count = narrowed(rows.users(), "users");
  columns.offsets.assign(int64_t{rows.item_count} + 1, 0);
  for (const int32_t item : rows.items) ++columns.offsets[item + 1];
  std::partial_sum(columns.offsets.begin(), columns.offsets.end(), columns.offsets.begin());
  columns.items.resize(rows.items.size());
  columns.values.resize(rows.values.size());

  std::vector<int64_t> next = columns.offsets;
  for (int32_t user = 0; user < rows.users(); ++user) {
    for (int64_t entry = rows.offsets[user]; entry < rows.offsets[user + 1]; ++entry) {
      const int64_t place = next[rows.items[entry]]++;
      columns.items[place] = user;
      if (!rows.values.empty()) columns.values[place] = rows.values[entry];
    }
  }
  return columns;
}

Interactions with_new_numbers(const Interactions& rows, std::span<const int32_t> numbers) {
  Interactions result;
  result.items.reserve(rows.items.size());
  result.values.reserve(rows.values.size());
  // Most numbers tend to keep their order, so only the others are sorted. From the end of a row,
  // since it is higher numbers that are given out of order.
  using Entry = std::pair<int32_t, float>;
  std::vector<Entry> in_order;
  std::vector<Entry> others;
  std::vector<Entry> row;
  for (int64_t user = 0; user < rows.users(); ++user) {
    in_order.clear();
    others.clear();
    for (int64_t entry = rows.offsets[user + 1]; entry-- > rows.offsets[user];) {
      const Entry next{numbers[rows.items[entry]], rows.values.empty() ? 0 : rows.values[entry]};
      if (next.first == dropped_item) continue;
      (in_order.empty() || next.first < in_order.back().first ? in_order : others).push_back(next);
    }
    if (in_order.empty()) continue;
    std::ranges::sort(others);
    row.resize(in_order.size() + others.size());
    std::merge(in_order.rbegin(), in_order.rend(), others.begin(), others.end(), row.begin());
    for (size_t place = 0; place < row.size(); ++place) {
      if (place > 0 && row[place].first == row[place - 1].first) continue;
      result.items.push_back(row[place].first);
      if (!rows.values.empty()) result.values.push_back(row[place].second);
    }
    result.offsets.push_back(std::ssize(result.items));
  }
  return result;
}

}  // namespace ratesynth
