#include "ratesynth/core/user_block.hpp"

namespace ratesynth {
namespace {

/// Each user's distinct items, less those in their row of `known`.
void collapse(const Events& events, const Interactions* known, Interactions& rows) {
  rows.offsets.resize(events.users() + 1);
  rows.items.resize(events.size());
  rows.values.resize(events.ratings().size());
  // An item and its place in one number, which sorts faster than a pair.
  std::vector<uint64_t> keys;
  const std::span<const float> all_ratings = events.ratings();
  int64_t end = 0;
  for (int64_t user = 0; user < events.users(); ++user) {
    const std::span<const int32_t> items = events.items_of(user);
    const std::span<const float> ratings = events.part_of(all_ratings, user);
    keys.resize(items.size());
    for (size_t place = 0; place < items.size(); ++place) {
      keys[place] = uint64_t{static_cast<uint32_t>(items[place])} << 32 | place;
    }
    std::ranges::sort(keys);
    for (const uint64_t key : keys) {
      const auto item = static_cast<int32_t>(key >> 32);
      if (known != nullptr && std::ranges::binary_search(known->row(user), item)) continue;
      const bool is_new = end == rows.offsets[user] || rows.items[end - 1] != item;
      if (is_new) rows.items[end++] = item;
      if (ratings.empty()) continue;
      const float rating = ratings[static_cast<uint32_t>(key)];
      rows.values[end - 1] = is_new ? rating : std::max(rating, rows.values[end - 1]);
    }
    rows.offsets[user + 1] = end;
  }
  rows.items.resize(end);
  rows.values.resize(events.ratings().empty() ? 0 : end);
}

}  // namespace

Entries UserBlock::entries(BlockPart part, std::span<const ColumnSpec> columns) const {
  const Interactions& matrix = part.is_held_out ? held_out : rows;
  const Events& table = part.is_held_out ? held_out_events : events;
  const Columns none;
  Entries view = part.is_events ? Entries{table.offsets, table.items, {}, table.owners}
                                : Entries{matrix.offsets, matrix.items};
  for (const ColumnSpec& column : columns) {
    view.columns.push_back(!part.is_events && column == rating_column
                               ? std::span<const float>(matrix.values)
                               : (part.is_events ? table.columns : none).view(column));
  }
  return view;
}

void derive_rows(UserBlock& block) {
  collapse(block.events, nullptr, block.rows);
  collapse(block.held_out_events, &block.rows, block.held_out);
}

Events whole_events(const UserBlock& block) {
  if (block.held_out_events.users() == 0) return block.events;
  Events whole;
  for (int64_t user = 0; user < block.events.users(); ++user) {
    whole.add_users(block.events, {user, user + 1});
    whole.add_users(block.held_out_events, {user, user + 1});
    whole.offsets.erase(whole.offsets.end() - 2);
  }
  return whole;
}

Interactions whole_rows(const UserBlock& block) {
  const Interactions& training = block.rows;
  const Interactions& held_out = block.held_out;
  if (held_out.users() == 0) return training;

  Interactions whole;
  whole.item_count = training.item_count;
  const auto take = [&](const Interactions& part, int64_t& entry) {
    whole.items.push_back(part.items[entry]);
    if (!part.values.empty()) whole.values.push_back(part.values[entry]);
    ++entry;
  };
  int64_t kept = 0;
  int64_t held = 0;
  for (int64_t user = 0; user < training.users(); ++user) {
    const int64_t kept_end = training.offsets[user + 1];
    while (held < held_out.offsets[user + 1]) {
      while (kept < kept_end && training.items[kept] < held_out.items[held]) take(training, kept);
      take(held_out, held);
    }
    while (kept < kept_end) take(training, kept);
    whole.offsets.push_back(std::ssize(whole.items));
  }
  return whole;
}

}  // namespace ratesynth
