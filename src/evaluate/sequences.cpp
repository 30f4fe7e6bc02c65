#include "ratesynth/evaluate/sequences.hpp"

#include <bit>

#include "ratesynth/core/random.hpp"
#include "ratesynth/recommend/next_item.hpp"

namespace ratesynth::evaluate {
namespace {

/// Over the users with something before their last event.
double last_item_hit_rate(const Events& training, const Events& tested, bool offers_repeats) {
  constexpr int32_t offered_items = 20;
  recommend::NextItem recommender(training, offers_repeats);
  int64_t hits = 0;
  int64_t users = 0;
  for (int64_t user = 0; user < tested.users(); ++user) {
    const auto items = tested.items_of(user);
    if (items.size() < 2) continue;
    const auto list = recommender.recommend(items.first(items.size() - 1), offered_items);
    hits += std::ranges::count(list, items.back());
    ++users;
  }
  return share_of(hits, users);
}

}  // namespace

double next_item_hit_rate(const Events& events, bool offers_repeats) {
  Events earlier;
  for (int64_t user = 0; user < events.users(); ++user) {
    const auto items = events.items_of(user);
    if (!items.empty()) earlier.items.insert(earlier.items.end(), items.begin(), items.end() - 1);
    earlier.offsets.push_back(std::ssize(earlier.items));
  }
  return last_item_hit_rate(earlier, events, offers_repeats);
}

Events shuffled_items(const Events& events, uint64_t seed) {
  Events shuffled{events.offsets, events.items};
  for (int64_t user = 0; user < events.users(); ++user) {
    RandomStream(seed, Purpose("shuffled events"), user)
        .shuffle(std::span(shuffled.items).subspan(events.offsets[user], events.length(user)));
  }
  return shuffled;
}

Figure next_item_transfer(const Halves& real, const Events& synthetic, bool offers_repeats) {
  const Events& tested = real.outsiders.events;
  const double with_real = last_item_hit_rate(real.members.events, tested, offers_repeats);
  if (with_real == 0) return std::nullopt;
  return last_item_hit_rate(synthetic, tested, offers_repeats) / with_real;
}

Curve repeat_curve(const Users& users) {
  constexpr int64_t least_events = 30;
  std::array<int64_t, 64> events{};
  std::array<int64_t, 64> repeats{};
  std::vector<int64_t> latest_user(users.rows.item_count, -1);
  for (int64_t user = 0; user < users.count(); ++user) {
    uint64_t place = 0;
    for (const int32_t item : users.events.items_of(user)) {
      const auto step = std::bit_width(++place) - 1;
      ++events[step];
      repeats[step] += std::exchange(latest_user[item], user) == user ? 1 : 0;
    }
  }
  Curve curve;
  for (size_t step = 0; events[step] >= least_events; ++step) {
    curve.push_back(
        {static_cast<double>(int64_t{1} << step), share_of(repeats[step], events[step])});
  }
  return curve;
}

Values gaps_of(const Events& events, double least) {
  const Values times = values_of(events.times());
  Values gaps;
  for (int64_t user = 0; user < events.users(); ++user) {
    for (int64_t entry = events.offsets[user] + 1; entry < events.offsets[user + 1]; ++entry) {
      gaps.push_back(std::max(least, times[entry] - times[entry - 1]));
    }
  }
  return gaps;
}

Curve activity_curve(const Events& events, const Events& real) {
  const auto [first, last] = std::ranges::minmax(values_of(real.times()));
  const Values middles = equal_bins(first, last + 1, 40);
  Curve curve;
  for (const double share : histogram(values_of(events.times()), middles)) {
    curve.push_back({middles[curve.size()], share});
  }
  return curve;
}

int64_t split_moment(const Events& real) {
  std::vector<int64_t> times(real.times().begin(), real.times().end());
  const auto place = times.begin() + (4 * std::ssize(times) - 1) / 5;
  std::ranges::nth_element(times, place);
  return *place;
}

}  // namespace ratesynth::evaluate
