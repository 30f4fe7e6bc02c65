#include "python/gather.hpp"

#include <cmath>

#include "ratesynth/core/huge_pages.hpp"

namespace ratesynth::python {
namespace {

void add_entries(const Entries& part, std::span<const ColumnSpec> columns, size_t expected,
                 Events& whole) {
  const int64_t before = whole.size();
  for (const int64_t end : part.offsets.subspan(1)) whole.offsets.push_back(before + end);
  const auto extend = [&](auto& array, auto values) {
    if (array.empty()) reserve_in_huge_pages(array, expected);
    append(array, values);
  };
  extend(whole.items, part.items);
  for (size_t place = 0; place < columns.size(); ++place) {
    std::visit([&]<class T>(
                   std::span<const T> values) { extend(whole.values<T>(columns[place]), values); },
               part.columns[place]);
  }
}

}  // namespace

Gathered gather(const pipeline::UserSource& source, const pipeline::UserSource::Reader& reader,
                Range users, std::optional<bool> as_events,
                const std::function<void()>& between_blocks) {
  const std::vector<ColumnSpec>& attributes = source.plan.schema.user_columns;
  pipeline::check_room(users.size(), static_cast<double>(attributes.size()) +
                                         (as_events ? source.entries_for_each_user : 0));
  // The margin is for chance. Pages that stay untouched cost nothing.
  const auto count = static_cast<double>(users.size());
  const auto expected =
      static_cast<size_t>((count + 8 * std::sqrt(count)) * source.entries_for_each_user);
  const BlockPart training{as_events == true};
  const std::vector<ColumnSpec> columns = source.plan.columns_of(training);
  Gathered all{std::vector<Events>(!as_events ? 0 : source.plan.splits() ? 2 : 1)};
  if (as_events) all.parts[0].offsets.reserve(users.size() + 1);
  reader(users, [&](const UserBlock& block) {
    for (size_t part = 0; part < all.parts.size(); ++part) {
      add_entries(block.entries({training.is_events, part > 0}, columns), columns,
                  part > 0 ? 0 : expected, all.parts[part]);
    }
    for (const ColumnSpec& column : attributes) {
      std::visit(
          [&]<class T>(std::span<const T> values) {
            append(all.attributes.values<T>(column), values);
          },
          block.attributes.view(column));
    }
    between_blocks();
  });
  return all;
}

}  // namespace ratesynth::python
