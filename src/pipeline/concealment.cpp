#include "ratesynth/pipeline/concealment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/random.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/store/item_names.hpp"

namespace ratesynth::pipeline {
namespace {

constexpr int32_t no_item = -1;

/// Appends the `entries` of `from` to `to`, unless `from` is one of the arrays that may be empty.
template <class T>
void append_entries(std::span<const T> from, std::span<const int64_t> entries, Buffer<T>& to) {
  if (from.empty()) return;
  for (const int64_t entry : entries) to.push_back(from[entry]);
}

/// Rows or events with item i as `numbers[i]`, without `no_item` and the users who have only that.
template <class Lists>
Lists with_new_numbers(const Lists& lists, std::span<const int32_t> numbers) {
  constexpr bool are_events = std::is_same_v<Lists, Events>;
  const auto number_at = [&](int64_t entry) { return numbers[lists.items[entry]]; };
  Lists result;
  result.items.reserve(lists.items.size());
  std::vector<int64_t> entries;
  for (int64_t user = 0; user < lists.users(); ++user) {
    entries.clear();
    for (int64_t entry = lists.offsets[user]; entry < lists.offsets[user + 1]; ++entry) {
      if (number_at(entry) != no_item) entries.push_back(entry);
    }
    if (entries.empty()) continue;
    if constexpr (are_events) {
      append_entries(lists.times(), entries, result.times());
    } else {
      std::ranges::sort(entries, {}, number_at);
    }
    for (const int64_t entry : entries) result.items.push_back(number_at(entry));
    append_entries(lists.ratings(), entries, result.ratings());
    result.offsets.push_back(std::ssize(result.items));
  }
  return result;
}

/// Collective. Leaves the reference with only these items, in this order.
void keep_items(Collective& ranks, std::span<const int32_t> items, Reference& reference) {
  std::vector<int32_t> numbers(reference.item_ids.size(), no_item);
  Vocabulary ids;
  for (const int32_t item : items) {
    numbers[item] = static_cast<int32_t>(ids.size());
    ids.push_back(reference.item_ids[item]);
  }
  Reference kept = make_reference(ranks, with_new_numbers(reference.rows, numbers), std::move(ids));
  kept.events = with_new_numbers(reference.events, numbers);
  kept.schema = reference.schema;
  kept.threshold = reference.threshold;
  reference = std::move(kept);
}

/// Collective. Returns how many of them had each number of users.
std::vector<int64_t> leave_out_rare_items(Collective& ranks, int64_t least_users,
                                          Reference& reference, Log& log) {
  std::vector<int64_t> users_of(reference.item_ids.size());
  for (const int32_t item : reference.rows.items) ++users_of[item];
  ranks.allreduce(users_of, Reduction::sum);
  const int64_t most_users = std::ranges::max(users_of);
  const std::string flag = option("min_item_users", std::to_string(least_users));
  require(least_users <= most_users, fmt::format("{} would leave no item: the most popular has {}",
                                                 flag, counted(most_users, "user")));
  std::vector<int64_t> left_out(least_users);
  std::vector<int32_t> kept;
  for (int32_t item = 0; item < reference.rows.item_count; ++item) {
    if (users_of[item] < least_users) {
      ++left_out[users_of[item]];
    } else {
      kept.push_back(item);
    }
  }
  const int64_t users = reference.total_users;
  const int64_t interactions = reference.total_interactions;
  keep_items(ranks, kept, reference);
  log.note(fmt::format("{} left out {} of {}, and with them {} and {}", flag,
                       with_commas(std::ssize(users_of) - std::ssize(kept)),
                       counted(std::ssize(users_of), "item"),
                       counted(interactions - reference.total_interactions, "interaction"),
                       counted(users - reference.total_users, "user")));
  return left_out;
}

uint64_t hash_of(uint64_t first, uint64_t second) {
  return RandomStream(first, Purpose("hidden ids"), second).bits();
}

/// For each item, hashes that its id has no part in. Items with equal ones are interchangeable.
struct Fingerprints {
  /// Of who has it.
  std::vector<int64_t> users;
  /// Of how they rate it and where in their histories it comes.
  std::vector<int64_t> details;
};

/// Collective.
Fingerprints fingerprints_of(Collective& ranks, const Reference& reference) {
  // Sums wrap around at this, which leaves room to add up those of all ranks.
  constexpr int64_t mask = (int64_t{1} << 42) - 1;
  const auto add = [](int64_t& sum, uint64_t hash) { sum = (sum + (hash & mask)) & mask; };
  const Interactions& rows = reference.rows;
  Fingerprints prints{std::vector<int64_t>(rows.item_count), std::vector<int64_t>(rows.item_count)};
  for (int64_t user = 0; user < rows.users(); ++user) {
    const uint64_t who = hash_of(0, reference.first_user + user);
    for (const int32_t item : rows.row(user)) add(prints.users[item], who);
    if (reference.schema.order) {
      uint64_t place = 0;
      for (const int32_t item : reference.events.items_of(user)) {
        add(prints.details[item], hash_of(who, place++));
      }
    } else {
      const int32_t* item = rows.row(user).data();
      for (const float rating : rows.row_values(user)) {
        add(prints.details[*item++], hash_of(who, std::bit_cast<uint32_t>(rating)));
      }
    }
  }
  for (std::vector<int64_t>* sums : {&prints.users, &prints.details}) {
    ranks.allreduce(*sums, Reduction::sum);
    for (int64_t& sum : *sums) sum &= mask;
  }
  return prints;
}

/// Collective. Returns the real ids.
Vocabulary hide_ids(Collective& ranks, Reference& reference) {
  const Fingerprints prints = fingerprints_of(ranks, reference);
  std::vector<int32_t> items(reference.rows.item_count);
  std::iota(items.begin(), items.end(), 0);
  std::ranges::stable_sort(
      items, {}, [&](int32_t item) { return std::pair(prints.users[item], prints.details[item]); });
  // That order has one user's own items side by side. The seed is published, so the key of the
  // shuffle comes from the whole reference instead.
  uint64_t key = 0;
  for (const int32_t item : items) key = hash_of(key, prints.users[item]);
  RandomStream(key, Purpose("hidden order"), 0).shuffle(std::span(items));
  keep_items(ranks, items, reference);

  // The tag keeps the items of two references from being matched by id.
  const uint32_t tag = random_key(key, Purpose("hidden tag"), 0)[0] >> 8;
  Vocabulary hidden;
  for (size_t item = 0; item < items.size(); ++item) {
    hidden.push_back(fmt::format("item-{:06x}-{}", tag, item));
  }
  return std::exchange(reference.item_ids, std::move(hidden));
}

}  // namespace

Concealed conceal(Collective& ranks, const Concealment& concealment, Reference& reference,
                  Log& log) {
  Concealed concealed;
  if (concealment.min_item_users > 1) {
    concealed.left_out_items =
        leave_out_rare_items(ranks, concealment.min_item_users, reference, log);
  }
  if (concealment.hide_ids) concealed.real_ids = hide_ids(ranks, reference);
  return concealed;
}

std::string id_mapping(const Vocabulary& hidden_ids, const Vocabulary& real_ids) {
  std::string text = "item,hidden_id,real_id\n";
  for (int64_t item = 0; item < real_ids.size(); ++item) {
    text += fmt::format("{},{},{}\n", item, hidden_ids[item], store::id_cell(real_ids[item]));
  }
  return text;
}

}  // namespace ratesynth::pipeline
