#include "python/gather.hpp"

#include <cmath>

#include "ratesynth/core/huge_pages.hpp"

namespace ratesynth::python {
namespace {

template <class T>
T* extended(Buffer<T>& array, size_t count, size_t expected) {
  if (array.empty()) reserve_in_huge_pages(array, expected);
  array.resize(array.size() + count);
  return array.data() + array.size() - count;
}

template <class Part>
void append(const Part& part, const store::DatasetPlan& plan, size_t expected, Events& whole) {
  const int64_t before = whole.size();
  for (const int64_t end : std::span(part.offsets).subspan(1))
    whole.offsets.push_back(before + end);
  const size_t count = part.size();
  std::copy_n(part.items.data(), count, extended(whole.items, count, expected));
  if (plan.has_ratings) {
    std::copy_n(part.ratings().data(), count, extended(whole.ratings(), count, expected));
  }
  if constexpr (std::is_same_v<Part, Events>) {
    if (plan.timeline.times)
      std::copy_n(part.times().data(), count, extended(whole.times(), count, expected));
  }
}

}  // namespace

Gathered gather(const pipeline::UserSource& source, const pipeline::UserSource::Reader& reader,
                Range users, bool as_events, const std::function<void()>& between_blocks) {
  pipeline::check_room(users.size(), source.entries_for_each_user);
  // The margin is for chance. Pages that stay untouched cost nothing.
  const auto count = static_cast<double>(users.size());
  const auto expected =
      static_cast<size_t>((count + 8 * std::sqrt(count)) * source.entries_for_each_user);
  Gathered all;
  all.training.offsets.reserve(users.size() + 1);
  const auto take = [&](const auto& training, const auto& held_out) {
    append(training, source.plan, expected, all.training);
    if (source.plan.splits()) append(held_out, source.plan, 0, all.held_out);
  };
  reader(users, [&](const UserBlock& block) {
    as_events ? take(block.events, block.held_out_events) : take(block.rows, block.held_out);
    between_blocks();
  });
  return all;
}

}  // namespace ratesynth::python
