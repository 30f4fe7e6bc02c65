#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "privacy/steps.hpp"
#include "ratesynth/core/node_rows.hpp"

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

/// The items that stay: those that keep their ids, in their order, and then the others in one that
/// says nothing of their ids.
struct SecretOrder {
  LookupTable<int32_t> items;
  int64_t named = 0;
  int64_t rare = 0;
  /// The seed is published, so this comes from the whole reference instead.
  uint64_t key = 0;

  void list(TableList& add) { add(items, named, rare, key); }
};

SecretOrder order_secretly(const Options& options, std::span<const Fingerprint> prints,
                           std::span<const int64_t> users) {
  std::vector<std::tuple<int64_t, int64_t, int32_t>> by_print(prints.size());
  for (int32_t item = 0; item < std::ssize(prints); ++item)
    by_print[item] = {prints[item].users, prints[item].details, item};
  std::ranges::sort(by_print);
  SecretOrder order;
  LookupTable<int32_t>& items = order.items;
  items.reserve(prints.size());
  for (const auto& [who, details, item] : std::exchange(by_print, {})) {
    order.key = hash_of(order.key, who);
    items.push_back(item);
  }
  RandomStream(order.key, Purpose("hidden order"), 0).shuffle(std::span(items));
  // Items that only the thinned histories had keep their place, unless they are most of them: a bot
  // must not decide the size of the catalogue.
  if (2 * std::ranges::count(users, 0) > std::ssize(users))
    std::erase_if(items, [&](int32_t item) { return users[item] == 0; });

  // Each item has a threshold of its own. With one for all, an id would show an exact count.
  const int64_t min_users = options.min_users;
  const auto first_rare = std::stable_partition(items.begin(), items.end(), [&](int32_t item) {
    if (min_users == 1 || users[item] >= 2 * min_users) return true;
    return users[item] >=
           min_users + static_cast<int64_t>(prints[item].hash(order.key) % (min_users + 1));
  });
  order.rare = items.end() - first_rare;
  order.named = options.hide_ids ? 0 : first_rare - items.begin();
  std::sort(items.begin(), items.begin() + order.named);
  return order;
}

/// Collective. No real id starts with it. Its tag keeps the items of two references from being
/// matched by id.
std::string anonymous_stem(Collective& ranks, uint64_t key, const Vocabulary& real_ids) {
  for (uint64_t attempt = 0;; ++attempt) {
    std::string stem =
        fmt::format("item-{:06x}-", random_key(key, Purpose("hidden tag"), attempt)[0] >> 8);
    auto [item, end] = even_share(real_ids.size(), ranks.size(), ranks.rank());
    while (item < end && !real_ids[item].starts_with(stem)) ++item;
    if (reduce(ranks, end - item) == 0) return stem;
  }
}

}  // namespace

void keep_items(Collective& ranks, std::span<const int32_t> items, Reference& reference) {
  const NodeTables node(ranks);
  auto numbers = node.tabulate(reference.item_ids.size(), [](int64_t) { return dropped_item; });
  node.split(std::ssize(items),
             [&](int64_t place) { numbers[items[place]] = static_cast<int32_t>(place); });
  Vocabulary ids = make_ids(ranks, std::ssize(items), [&](int64_t place, Vocabulary& own) {
    own.push_back(reference.item_ids[items[place]]);
  });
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

LookupTable<Fingerprint> fingerprints_of(Collective& ranks, const Reference& reference) {
  const Interactions& rows = reference.rows;
  NodeSums sums(ranks, 2 * int64_t{rows.item_count});
  const auto add_detail = [&](int64_t item, uint64_t hash) {
    sums.add(2 * item + 1, static_cast<int64_t>(hash));
  };
  for (int64_t user = 0; user < rows.users(); ++user) {
    const uint64_t who = hash_of(0, reference.first_user + user);
    for (const int64_t item : rows.row(user)) sums.add(2 * item, static_cast<int64_t>(who));
    if (reference.schema.order) {
      for (uint64_t place = 0; const int32_t item : reference.events.items_of(user))
        add_detail(item, hash_of(who, place++));
    } else {
      for (const int32_t* item = rows.row(user).data(); const float rating : rows.row_values(user))
        add_detail(*item++, hash_of(who, std::bit_cast<uint32_t>(rating)));
    }
  }
  const LookupTable<int64_t> all = sums.finish();
  return NodeTables(ranks).tabulate(rows.item_count, [&](int64_t item) {
    constexpr int64_t mask = (int64_t{1} << 42) - 1;
    return Fingerprint{all[2 * item] & mask, all[2 * item + 1] & mask};
  });
}

void anonymize_items(Collective& ranks, const Options& options, std::span<const Fingerprint> prints,
                     Reference& reference, Protection& protection) {
  const LookupTable<int64_t> users = count_items(ranks, reference.rows);
  const SecretOrder order =
      NodeTables(ranks).build([&] { return order_secretly(options, prints, users); });
  protection.floor.rare_items = order.rare;
  if (order.named == std::ssize(users)) return;
  keep_items(ranks, order.items, reference);

  protection.real_ids = std::move(reference.item_ids);
  const std::string stem = anonymous_stem(ranks, order.key, protection.real_ids);
  reference.item_ids = make_ids(ranks, std::ssize(order.items), [&](int64_t item, Vocabulary& own) {
    own.push_back(item < order.named ? std::string(protection.real_ids[item])
                                     : stem + std::to_string(item));
  });
}

}  // namespace ratesynth::privacy
