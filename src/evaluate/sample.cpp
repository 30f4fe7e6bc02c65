#include "ratesynth/evaluate/sample.hpp"

#include "ratesynth/core/errors.hpp"
#include "ratesynth/evaluate/splits.hpp"
#include "ratesynth/recommend/item_counts.hpp"

namespace ratesynth::evaluate {
namespace {

/// Collective. Rising.
std::vector<int64_t> choose_users(Collective& ranks, const Reference& reference, Range mine,
                                  int64_t most_users, uint64_t seed) {
  std::vector<int64_t> users = random_users(reference.total_users, most_users, seed);
  std::vector<int64_t> degrees(users.size());
  for (size_t place = 0; place < users.size(); ++place) {
    if (mine.contains(users[place])) {
      degrees[place] = reference.rows.degree(users[place] - mine.begin);
    }
  }
  ranks.allreduce(degrees, Reduction::sum);

  int64_t room = 200 * std::max(most_users, default_sample_users);
  size_t kept = 0;
  for (; kept < users.size() && (kept == 0 || degrees[kept] <= room); ++kept) room -= degrees[kept];
  users.resize(kept);
  std::sort(users.begin(), users.end());
  return users;
}

}  // namespace

Sample gather_sample(Collective& ranks, const Reference& reference, int64_t most_users,
                     uint64_t seed) {
  const Range mine{reference.first_user, reference.first_user + reference.rows.users()};
  Interactions chosen;
  std::vector<int64_t> degrees;
  for (const int64_t user : choose_users(ranks, reference, mine, most_users, seed)) {
    if (!mine.contains(user)) continue;
    const int64_t row = user - mine.begin;
    chosen.add_rows(reference.rows, {row, row + 1});
    degrees.push_back(reference.rows.degree(row));
  }
  Interactions rows{
      narrowed(reference.item_ids.size(), "items"), offsets_of(gather_all(ranks, degrees).values),
      gather_all(ranks, chosen.items).values, gather_all(ranks, chosen.values).values};

  Sample sample;
  for (const int32_t item : recommend::items_in(rows)) {
    sample.item_ids.push_back(reference.item_ids[item]);
  }
  sample.rows = without_unused_items(std::move(rows));
  return sample;
}

std::vector<int32_t> match_ids(const Vocabulary& ids, const Vocabulary& known) {
  std::vector<std::string_view> known_ids(known.size());
  for (int64_t index = 0; index < known.size(); ++index) known_ids[index] = known[index];
  std::vector<int32_t> numbers(ids.size());
  int64_t next_new = known.size();
  for (int64_t index = 0; index < ids.size(); ++index) {
    const auto place = std::lower_bound(known_ids.begin(), known_ids.end(), ids[index], id_before);
    const bool found = place != known_ids.end() && *place == ids[index];
    numbers[index] = narrowed(found ? place - known_ids.begin() : next_new++, "items");
  }
  return numbers;
}

Interactions renumbered(const Interactions& rows, const std::vector<int32_t>& numbers,
                        int32_t variants, int32_t item_count) {
  Interactions result;
  result.item_count = item_count;
  std::vector<std::pair<int32_t, int64_t>> entries;
  for (int64_t user = 0; user < rows.users(); ++user) {
    entries.clear();
    for (int64_t entry = rows.offsets[user]; entry < rows.offsets[user + 1]; ++entry) {
      entries.emplace_back(numbers[rows.items[entry] / variants], entry);
    }
    if (entries.empty()) continue;
    if (!std::is_sorted(entries.begin(), entries.end())) std::sort(entries.begin(), entries.end());
    int32_t previous = -1;
    for (const auto& [item, entry] : entries) {
      if (std::exchange(previous, item) == item) continue;
      result.items.push_back(item);
      if (!rows.values.empty()) result.values.push_back(rows.values[entry]);
    }
    result.offsets.push_back(std::ssize(result.items));
  }
  return result;
}

}  // namespace ratesynth::evaluate
