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

ColumnValues no_values(Kind kind) {
  if (kind == Kind::real) return Buffer<float>();
  if (kind == Kind::number) return Buffer<double>();
  if (kind == Kind::whole || kind == Kind::time) return Buffer<int64_t>();
  return Buffer<int32_t>();
}

ColumnView view_of(const ColumnValues& column) {
  return std::visit([](const auto& values) { return ColumnView(std::span(values)); }, column);
}

std::span<const std::byte> bytes_in(const Columns& columns, const std::string& name) {
  if (!columns.contains(name)) return {};
  return std::visit([](auto values) { return std::as_bytes(values); }, view_of(columns.at(name)));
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

ColumnValues& Columns::column(const ColumnSpec& spec) {
  return try_emplace(spec.name, no_values(spec.kind)).first->second;
}

ColumnView Columns::view(const ColumnSpec& spec) const {
  const auto found = find(spec.name);
  return found == end() ? view_of(no_values(spec.kind)) : view_of(found->second);
}

bool Columns::operator==(const Columns& other) const {
  const auto is_shared = [&](const value_type& column) {
    return std::ranges::equal(bytes_in(*this, column.first), bytes_in(other, column.first));
  };
  return std::ranges::all_of(*this, is_shared) && std::ranges::all_of(other, is_shared);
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
  owners.clear();
  for (auto& column : columns) std::visit([](auto& values) { values.clear(); }, column.second);
}

}  // namespace ratesynth
