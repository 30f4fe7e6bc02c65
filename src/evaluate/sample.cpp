#include "ratesynth/evaluate/sample.hpp"

#include <unordered_map>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/evaluate/splits.hpp"
#include "ratesynth/recommend/item_counts.hpp"

namespace ratesynth::evaluate {
namespace {

constexpr int64_t usual_sample_users = 10'000;

/// Collective. Rising.
std::vector<int64_t> choose_users(Collective& ranks, const Reference& reference, Range mine,
                                  std::optional<int64_t> most_users, uint64_t seed) {
  std::vector<int64_t> users =
      random_users(reference.total_users, most_users.value_or(most_sample_users), seed);
  std::vector<int64_t> sizes(users.size());
  for (size_t place = 0; place < users.size(); ++place) {
    if (!mine.contains(users[place])) continue;
    const int64_t row = users[place] - mine.begin;
    sizes[place] =
        reference.schema.order ? reference.events.length(row) : reference.rows.degree(row);
  }
  ranks.allreduce(sizes, Reduction::sum);

  const int64_t room = std::max(most_sample_interactions, 200 * most_users.value_or(0));
  const int64_t ample = ample_item_users * reference.item_ids.size();
  int64_t kept = 1;
  for (int64_t held = sizes[0]; kept < std::ssize(users) && held + sizes[kept] <= room; ++kept) {
    if (kept >= most_users.value_or(usual_sample_users) && held >= ample) break;
    held += sizes[kept];
  }
  users.resize(kept);
  std::sort(users.begin(), users.end());
  return users;
}

/// Collective. The offsets of every rank's rows, one rank after another.
std::vector<int64_t> joined_offsets(Collective& ranks, const std::vector<int64_t>& offsets) {
  std::vector<int64_t> sizes;
  for (size_t row = 1; row < offsets.size(); ++row)
    sizes.push_back(offsets[row] - offsets[row - 1]);
  return offsets_of(gather_all(ranks, sizes).values);
}

}  // namespace

Sample gather_sample(Collective& ranks, const Reference& reference,
                     std::optional<int64_t> most_users, uint64_t seed) {
  const Range mine{reference.first_user, reference.first_user + reference.rows.users()};
  Users chosen;
  for (const int64_t user : choose_users(ranks, reference, mine, most_users, seed)) {
    const int64_t row = user - mine.begin;
    if (mine.contains(user))
      chosen.add(reference.rows, reference.events, reference.user_attributes, {row, row + 1});
  }
  const auto joined = [&](const auto& array) { return gather_all(ranks, array).values; };
  const Interactions& rows = chosen.rows;
  Events& events = chosen.events;
  Users all{{narrowed(reference.item_ids.size(), "items"), joined_offsets(ranks, rows.offsets),
             joined(rows.items), joined(rows.values)},
            {joined_offsets(ranks, events.offsets), joined(events.items)}};
  for (const ColumnSpec& spec : reference.schema.columns)
    std::visit([&](const auto& own) { all.events.column(spec) = joined(own); },
               events.column(spec));
  for (const ColumnSpec& spec : reference.schema.user_columns) {
    std::visit([&](const auto& own) { all.attributes.column(spec) = joined(own); },
               chosen.attributes.column(spec));
  }

  const std::vector<int32_t> items = recommend::items_in(all.rows);
  const auto legend = std::make_shared<Legend>(Legend{reference.schema});
  add_values(legend->item_attributes, reference.item_attributes, items);
  all.legend = legend;
  Sample sample{without_unused_items(all), {}};
  for (const int32_t item : items) sample.item_ids.push_back(reference.item_ids[item]);
  return sample;
}

std::vector<int32_t> match_ids(const Vocabulary& ids, const Vocabulary& known) {
  std::unordered_map<std::string_view, int64_t> places;
  for (int64_t index = 0; index < known.size(); ++index) places[known[index]] = index;
  std::vector<int32_t> numbers(ids.size());
  for (int64_t index = 0; index < ids.size(); ++index) {
    numbers[index] = narrowed(places.try_emplace(ids[index], places.size()).first->second, "items");
  }
  return numbers;
}

}  // namespace ratesynth::evaluate
