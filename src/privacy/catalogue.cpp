#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "privacy/steps.hpp"

namespace ratesynth::privacy {
namespace {

Events with_new_numbers(const Events& events, std::span<const int32_t> numbers) {
  Events result;
  std::vector<int64_t> entries;
  for (int64_t user = 0; user < events.users(); ++user) {
    entries.clear();
    for (int64_t entry = events.offsets[user]; entry < events.offsets[user + 1]; ++entry) {
      if (numbers[events.items[entry]] != dropped_item) entries.push_back(entry);
    }
    if (!entries.empty()) result.add_user(events, entries);
  }
  for (int32_t& item : result.items) item = numbers[item];
  return result;
}

Columns picked(Columns columns, const auto& rows) {
  for (auto& column : columns) {
    const auto pick = [&]<class Values>(Values& values) {
      const Values all = std::exchange(values, {});
      for (const int64_t row : rows) values.push_back(all[row]);
    };
    std::visit(pick, column.second);
  }
  return columns;
}

/// Puts the items in an order that says nothing of their ids, and returns its key. The seed is
/// published, so the key comes from the whole reference instead.
uint64_t shuffle_secretly(std::span<int32_t> items, std::span<const Fingerprint> prints) {
  std::ranges::stable_sort(
      items, {}, [&](int32_t item) { return std::pair(prints[item].users, prints[item].details); });
  uint64_t key = 0;
  for (const int32_t item : items) key = hash_of(key, prints[item].users);
  RandomStream(key, Purpose("hidden order"), 0).shuffle(items);
  return key;
}

/// No real id starts with it. Its tag keeps the items of two references from being matched by id.
std::string anonymous_stem(uint64_t key, const Vocabulary& real_ids) {
  for (uint64_t attempt = 0;; ++attempt) {
    std::string stem =
        fmt::format("item-{:06x}-", random_key(key, Purpose("hidden tag"), attempt)[0] >> 8);
    int64_t item = 0;
    while (item < real_ids.size() && !real_ids[item].starts_with(stem)) ++item;
    if (item == real_ids.size()) return stem;
  }
}

}  // namespace

void keep_items(Collective& ranks, std::span<const int32_t> items, Reference& reference) {
  std::vector<int32_t> numbers(reference.item_ids.size(), dropped_item);
  Vocabulary ids;
  for (const int32_t item : items) {
    numbers[item] = static_cast<int32_t>(ids.size());
    ids.push_back(reference.item_ids[item]);
  }
  Reference kept = make_reference(ranks, with_new_numbers(reference.rows, numbers), std::move(ids));
  kept.events = with_new_numbers(reference.events, numbers);
  std::vector<int64_t> users;
  for (int64_t user = 0; user < reference.rows.users(); ++user) {
    const auto is_kept = [&](int32_t item) { return numbers[item] != dropped_item; };
    if (std::ranges::any_of(reference.rows.row(user), is_kept)) users.push_back(user);
  }
  kept.user_attributes = picked(reference.user_attributes, users);
  kept.item_attributes = picked(reference.item_attributes, items);
  kept.schema = std::move(reference.schema);
  kept.threshold = reference.threshold;
  reference = std::move(kept);
}

std::vector<Fingerprint> fingerprints_of(Collective& ranks, const Reference& reference) {
  // Sums wrap around at this, which leaves room to add up those of all ranks.
  constexpr int64_t mask = (int64_t{1} << 42) - 1;
  const auto add = [](int64_t& sum, uint64_t hash) { sum = (sum + (hash & mask)) & mask; };
  const Interactions& rows = reference.rows;
  std::vector<int64_t> users(rows.item_count);
  std::vector<int64_t> details(rows.item_count);
  for (int64_t user = 0; user < rows.users(); ++user) {
    const uint64_t who = hash_of(0, reference.first_user + user);
    for (const int32_t item : rows.row(user)) add(users[item], who);
    if (reference.schema.order) {
      for (uint64_t place = 0; const int32_t item : reference.events.items_of(user))
        add(details[item], hash_of(who, place++));
    } else {
      for (const int32_t* item = rows.row(user).data(); const float rating : rows.row_values(user))
        add(details[*item++], hash_of(who, std::bit_cast<uint32_t>(rating)));
    }
  }
  ranks.allreduce(users, Reduction::sum);
  ranks.allreduce(details, Reduction::sum);
  std::vector<Fingerprint> prints(rows.item_count);
  for (int32_t item = 0; item < rows.item_count; ++item)
    prints[item] = {users[item] & mask, details[item] & mask};
  return prints;
}

void anonymize_items(Collective& ranks, const Options& options, std::span<const Fingerprint> prints,
                     Reference& reference, Protection& protection) {
  const LookupTable<int64_t> users = count_items(ranks, reference.rows);
  std::vector<int32_t> items(users.size());
  std::iota(items.begin(), items.end(), 0);
  const uint64_t key = shuffle_secretly(items, prints);
  // Items that only the thinned histories had keep their place, unless they are most of them: a bot
  // must not decide the size of the catalogue.
  if (2 * std::ranges::count(users, 0) > std::ssize(users))
    std::erase_if(items, [&](int32_t item) { return users[item] == 0; });

  // Each item has a threshold of its own. With one for all, an id would show an exact count.
  const int64_t min_users = options.min_users;
  const auto first_rare = std::stable_partition(items.begin(), items.end(), [&](int32_t item) {
    const auto blur = static_cast<int64_t>(prints[item].hash(key) % (min_users + 1));
    return min_users == 1 || users[item] >= min_users + blur;
  });
  protection.floor.rare_items = items.end() - first_rare;
  const int64_t named = options.hide_ids ? 0 : first_rare - items.begin();
  if (named == std::ssize(users)) return;
  std::sort(items.begin(), items.begin() + named);
  keep_items(ranks, items, reference);

  protection.real_ids = std::exchange(reference.item_ids, {});
  const std::string stem = anonymous_stem(key, protection.real_ids);
  for (int64_t item = 0; item < std::ssize(items); ++item) {
    reference.item_ids.push_back(item < named ? std::string(protection.real_ids[item])
                                              : stem + std::to_string(item));
  }
}

}  // namespace ratesynth::privacy
