#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <variant>
#include <vector>

#include "ratesynth/core/buffer.hpp"
#include "ratesynth/core/range.hpp"
#include "ratesynth/core/schema.hpp"

namespace ratesynth {

/// What is kept of events beyond who has which item. Times and repeats come only with order.
struct Timeline {
  bool order = false;
  bool times = false;
  bool repeats = false;

  bool operator==(const Timeline&) const = default;
};

Schema schema_of(Timeline timeline, bool has_ratings);
Timeline timeline_of(const Schema& schema);

/// The type follows from the column's `Kind`.
using ColumnValues = std::variant<Buffer<float>, Buffer<int64_t>, Buffer<double>, Buffer<int32_t>>;
using ColumnView = std::variant<std::span<const float>, std::span<const int64_t>,
                                std::span<const double>, std::span<const int32_t>>;

/// By name. An empty column is as good as none.
struct Columns : std::map<std::string, ColumnValues> {
  using map::map;

  /// Adds the column if it is missing.
  ColumnValues& column(const ColumnSpec& spec);
  ColumnView view(const ColumnSpec& spec) const;
  template <class T>
  Buffer<T>& values(const ColumnSpec& spec) {
    return std::get<Buffer<T>>(column(spec));
  }
  template <class T>
  std::span<const T> values(const ColumnSpec& spec) const {
    return std::get<std::span<const T>>(view(spec));
  }

  /// Missing numbers are equal.
  bool operator==(const Columns& other) const;
};

/// Each user's events, oldest first. With repeats, an item may come more than once.
struct Events {
  std::vector<int64_t> offsets{0};
  Buffer<int32_t> items;
  /// A value for each entry of `items`.
  Columns columns = {};
  /// In time order each event is a row of its own, and this has its user. Otherwise it is empty.
  Buffer<int64_t> owners = {};

  int64_t users() const { return std::ssize(offsets) - 1; }
  int64_t size() const { return offsets.back(); }
  int64_t length(int64_t user) const { return offsets[user + 1] - offsets[user]; }

  ColumnValues& column(const ColumnSpec& spec) { return columns.column(spec); }
  template <class T>
  Buffer<T>& values(const ColumnSpec& spec) {
    return columns.values<T>(spec);
  }
  template <class T>
  std::span<const T> values(const ColumnSpec& spec) const {
    return columns.values<T>(spec);
  }
  Buffer<int64_t>& times() { return values<int64_t>(time_column); }
  Buffer<float>& ratings() { return values<float>(rating_column); }
  std::span<const int64_t> times() const { return values<int64_t>(time_column); }
  std::span<const float> ratings() const { return values<float>(rating_column); }

  /// A user's part of a column, which may be empty.
  template <class T>
  std::span<const T> part_of(std::span<const T> all, int64_t user) const {
    return all.empty() ? all : all.subspan(offsets[user], length(user));
  }
  std::span<const int32_t> items_of(int64_t user) const { return part_of<int32_t>(items, user); }
  // These two look their column up at each call.
  std::span<const int64_t> times_of(int64_t user) const { return part_of(times(), user); }
  std::span<const float> ratings_of(int64_t user) const { return part_of(ratings(), user); }

  /// Adds a user who has these `entries` of `other`, with all their columns.
  void add_user(const Events& other, std::span<const int64_t> entries);
  /// Adds these users of `other` whole.
  void add_users(const Events& other, Range other_users);
  /// Removes every user and keeps the memory.
  void clear();

  bool operator==(const Events&) const = default;
};

}  // namespace ratesynth
