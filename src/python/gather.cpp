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

std::vector<Events> gather(const pipeline::UserSource& source,
                           const pipeline::UserSource::Reader& reader, Range users, bool as_events,
                           const std::function<void()>& between_blocks) {
  pipeline::check_room(users.size(), source.entries_for_each_user);
  // The margin is for chance. Pages that stay untouched cost nothing.
  const auto count = static_cast<double>(users.size());
  const auto expected =
      static_cast<size_t>((count + 8 * std::sqrt(count)) * source.entries_for_each_user);
  const std::vector<ColumnSpec> columns = source.plan.columns_of({as_events});
  std::vector<Events> all(source.plan.splits() ? 2 : 1);
  all[0].offsets.reserve(users.size() + 1);
  reader(users, [&](const UserBlock& block) {
    add_entries(block.entries({as_events, false}, columns), columns, expected, all[0]);
    if (all.size() > 1) add_entries(block.entries({as_events, true}, columns), columns, 0, all[1]);
    between_blocks();
  });
  return all;
}

}  // namespace ratesynth::python
