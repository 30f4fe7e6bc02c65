#pragma once

#include <optional>
#include <string>

#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/huge_pages.hpp"
#include "ratesynth/core/range.hpp"

namespace ratesynth {

/// Carries a value from a node's first rank to the others. It takes plain data without pointers,
/// tables, containers of these, and structs that name their members in `void list(TableList& add)`.
class TableList {
 public:
  template <class... Values>
  void operator()(Values&... values) {
    (add(values), ...);
  }

 private:
  friend class NodeTables;
  struct Table {
    const void* values;
    int64_t bytes;
    std::function<void(const std::shared_ptr<void>&)> move_to;
  };

  /// Appends to `plain_`, or on the other ranks reads from it.
  void carry(void* value, size_t bytes);

  template <class T>
  void add(LookupTable<T>& table) {
    static_assert(std::is_trivially_copyable_v<T>);
    size_t count = table.size();
    add(count);
    if (count == 0) return table.clear();
    tables_.push_back({table.data(), static_cast<int64_t>(count * sizeof(T)),
                       [&table, count](const std::shared_ptr<void>& memory) {
                         table = table_in<T>(memory, count);
                       }});
  }
  template <class T>
  void add(std::optional<T>& value) {
    bool is_set = value.has_value();
    add(is_set);
    if (is_set) add(value ? *value : value.emplace());
  }
  template <class T>
  void add(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      carry(&value, sizeof(value));
    } else if constexpr (requires { value.resize(0); }) {
      size_t count = value.size();
      add(count);
      value.resize(count);
      for (auto& element : value) add(element);
    } else {
      value.list(*this);
    }
  }

  bool is_source_ = false;
  std::string plain_;
  size_t read_ = 0;
  std::vector<Table> tables_;
};

/// Has one rank of each node make a value for them all, and keeps its `LookupTable`s in memory that
/// they share. Afterwards those are written only in `split`. By default it shares nothing, and no
/// call is collective.
class NodeTables {
 public:
  NodeTables() = default;
  /// Collective, as its calls then are. Of a value under `least_bytes` each rank keeps a copy,
  /// which is nearer to its core and may lie in huge pages.
  explicit NodeTables(Collective& ranks, int64_t least_bytes = 1 << 22);

  /// Whether this rank makes its node's values.
  bool leads() const { return ranks_ == nullptr || ranks_->node().rank() == 0; }

  /// `make` must hold no collective, and give the same value on every node.
  template <class Make>
  auto build(Make make) const {
    if (ranks_ == nullptr) return make();
    decltype(make()) value;
    agree(*ranks_, [&] {
      if (leads()) value = make();
    });
    share([&](TableList& add) { add(value); });
    return value;
  }

  /// This, or for a table that is too small to share, one that shares nothing.
  NodeTables for_table_of(int64_t bytes) const {
    return bytes >= least_bytes_ ? *this : NodeTables();
  }
  /// Shared at any size, and padded to whole 64-bit words.
  template <class T>
  LookupTable<T> zeros(int64_t count) const {
    if (count == 0) return {};
    return table_in<T>(zeroed_bytes(count * static_cast<int64_t>(sizeof(T))), count);
  }
  /// Shares out `work(index)` for each index below `count` among those who share `zeros`. It starts
  /// once they have all come, and ends once all is done.
  template <class Work>
  void split(int64_t count, Work work) const {
    split_ranges(count, [&](Range some) {
      for (int64_t index = some.begin; index < some.end; ++index) work(index);
    });
  }
  /// A table of `value_of(index)`.
  template <class ValueOf>
  auto tabulate(int64_t count, ValueOf value_of) const {
    auto table = zeros<decltype(value_of(count))>(count);
    split(count, [&](int64_t index) { table[index] = value_of(index); });
    return table;
  }

  /// Gives what `list` adds the values that it has where `leads()`.
  void share(const std::function<void(TableList&)>& list) const;

 private:
  std::shared_ptr<void> zeroed_bytes(int64_t bytes) const;
  void split_ranges(int64_t count, const std::function<void(Range)>& work) const;

  Collective* ranks_ = nullptr;
  int64_t least_bytes_ = 0;
};

}  // namespace ratesynth
