#include "ratesynth/core/events.hpp"

namespace ratesynth {
namespace {

/// Calls `visit(source, target)` for the items and for each column that `from` has.
template <class Visit>
void pair_arrays(const Events& from, Events& to, Visit visit) {
  visit(from.items, to.items);
  for (const auto& column : from.columns) {
    std::visit(
        [&]<class Values>(const Values& source) {
          if (source.empty()) return;
          const auto place = to.columns.try_emplace(column.first, Values()).first;
          visit(source, std::get<Values>(place->second));
        },
        column.second);
  }
}

bool has_columns_of(const Events& events, const Events& other) {
  return std::ranges::all_of(other.columns, [&](const auto& column) {
    const auto own = events.columns.find(column.first);
    return std::visit([](const auto& values) { return values.empty(); }, column.second) ||
           (own != events.columns.end() && own->second == column.second);
  });
}

}  // namespace

Schema schema_of(Timeline timeline, bool has_ratings) {
  Schema schema{timeline.order, timeline.repeats};
  if (has_ratings) schema.columns.push_back(rating_column);
  if (timeline.times) schema.columns.push_back(time_column);
  return schema;
}

Timeline timeline_of(const Schema& schema) {
  return {schema.order, schema.has(time_column), schema.repeats};
}

ColumnValues& Events::column(const ColumnSpec& spec) {
  const auto [place, is_new] = columns.try_emplace(spec.name);
  if (is_new && spec.kind != Kind::real) place->second = Buffer<int64_t>();
  return place->second;
}

void Events::add_user(const Events& other, std::span<const int64_t> entries) {
  pair_arrays(other, *this, [&](const auto& source, auto& target) {
    for (const int64_t entry : entries) target.push_back(source[entry]);
  });
  offsets.push_back(std::ssize(items));
}

void Events::add_users(const Events& other, Range other_users) {
  pair_arrays(other, *this, [&](const auto& source, auto& target) {
    append(target, std::span(source.begin() + other.offsets[other_users.begin],
                             source.begin() + other.offsets[other_users.end]));
  });
  for (int64_t user = other_users.begin; user < other_users.end; ++user)
    offsets.push_back(size() + other.length(user));
}

void Events::clear() {
  offsets.assign(1, 0);
  items.clear();
  for (auto& column : columns) std::visit([](auto& values) { values.clear(); }, column.second);
}

bool Events::operator==(const Events& other) const {
  return offsets == other.offsets && items == other.items && has_columns_of(*this, other) &&
         has_columns_of(other, *this);
}

}  // namespace ratesynth
