#include "generate/stages.hpp"

namespace ratesynth::generate {
namespace {

/// Selection sampling without branches: an entry is written to both sides, and one side keeps it.
/// `kept` may overlap `row`, as it never runs ahead of it.
template <class T>
void deal(std::span<const T> row, const uint32_t* bits, uint32_t to_hold, T* kept, T* held) {
  auto left = static_cast<uint32_t>(row.size());
  for (const T entry : row) {
    const uint32_t is_held = sampling::scaled_below(*bits++, left--) < to_hold ? 1 : 0;
    *kept = entry;
    *held = entry;
    kept += 1 - is_held;
    held += is_held;
    to_hold -= is_held;
  }
}

}  // namespace

void Splitter::draw_counts(int64_t first_user, const std::vector<int64_t>& whole,
                           std::vector<int64_t>& held) {
  const int64_t users = std::ssize(whole) - 1;
  keys_.derive(options_.seed, Purpose("held out"), {first_user, first_user + users});
  held.resize(users + 1);
  for (int64_t user = 0; user < users; ++user) {
    const auto degree = static_cast<int32_t>(whole[user + 1] - whole[user]);
    // Rounding at random keeps the expected share exact for users with few items.
    const auto share =
        static_cast<int32_t>(degree * options_.test_fraction + keys_[user][0] * 0x1p-32);
    held[user + 1] = held[user] + std::min(options_.leave_one_out ? 1 : share, degree - 1);
  }
}

void Splitter::split_events(UserBlock& block) {
  Events& events = block.events;
  Events& held = block.held_out_events;
  if (options_.test_after) {
    held.offsets.resize(events.users() + 1);
    const std::span<const int64_t> all_times = events.times();
    for (int64_t user = 0; user < events.users(); ++user) {
      const std::span<const int64_t> times = events.part_of(all_times, user);
      held.offsets[user + 1] =
          held.offsets[user] +
          (times.end() - std::ranges::upper_bound(times, *options_.test_after));
    }
  } else {
    draw_counts(block.first_user, events.offsets, held.offsets);
  }
  const auto move_latest = [&](auto& all, auto& latest) {
    latest.resize(all.empty() ? 0 : held.size());
    if (latest.empty()) return;
    int64_t kept = 0;
    for (int64_t user = 0; user < events.users(); ++user) {
      const int64_t cut = events.offsets[user + 1] - held.length(user);
      std::copy_n(all.begin() + cut, held.length(user), latest.begin() + held.offsets[user]);
      for (int64_t entry = events.offsets[user]; entry < cut; ++entry) all[kept++] = all[entry];
    }
    all.resize(kept);
  };
  move_latest(events.items, held.items);
  for (auto& column : events.columns) {
    std::visit(
        [&]<class Values>(Values& all) {
          auto& latest = held.columns.try_emplace(column.first, Values()).first->second;
          move_latest(all, std::get<Values>(latest));
        },
        column.second);
  }
  for (size_t user = 0; user < events.offsets.size(); ++user)
    events.offsets[user] -= held.offsets[user];
  derive_rows(block);
}

void Splitter::split(UserBlock& block) {
  draw_counts(block.first_user, block.rows.offsets, block.held_out.offsets);
  Interactions& rows = block.rows;
  Interactions& held = block.held_out;
  const bool has_values = !rows.values.empty();
  held.item_count = rows.item_count;
  held.items.resize(held.size() + 1);
  held.values.resize(has_values ? held.size() + 1 : 0);

  for (int64_t user = 0; user < rows.users(); ++user) {
    sampling::fill_user_bits(keys_[user], rows.degree(user), bits_);
    const int64_t first_held = held.offsets[user];
    const int64_t first_kept = rows.offsets[user] - first_held;
    deal(rows.row(user), bits_.data(), held.degree(user), &rows.items[first_kept],
         &held.items[first_held]);
    if (has_values) {
      deal(rows.row_values(user), bits_.data(), held.degree(user), &rows.values[first_kept],
           &held.values[first_held]);
    }
  }

  for (size_t user = 0; user < rows.offsets.size(); ++user)
    rows.offsets[user] -= held.offsets[user];
  for (Interactions* part : {&rows, &held}) {
    part->items.resize(part->size());
    part->values.resize(has_values ? part->size() : 0);
  }
}

}  // namespace ratesynth::generate
