#include "ratesynth/evaluate/sequences.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "ratesynth/core/random.hpp"
#include "ratesynth/recommend/recommender.hpp"

namespace ratesynth::evaluate {
namespace {

constexpr double day_seconds = 86'400;

std::vector<Values> times_by_item(const Users& users) {
  return by_item(times_of(users), users.events.items, users.rows.item_count);
}

/// Over the users with something before their last event.
double last_item_hit_rate(const Events& training, const Events& tested, bool offers_repeats) {
  constexpr int32_t offered_items = 20;
  const auto recommender = recommend::train_next_item(training, offers_repeats);
  int64_t hits = 0;
  int64_t users = 0;
  for (int64_t user = 0; user < tested.users(); ++user) {
    const auto items = tested.items_of(user);
    if (items.size() < 2) continue;
    const auto list = recommender(items.first(items.size() - 1), offered_items);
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

Values gaps_of(const Users& users) {
  const Events& events = users.events;
  const Values times = times_of(users);
  Values gaps;
  for (int64_t user = 0; user < events.users(); ++user) {
    for (int64_t entry = events.offsets[user] + 1; entry < events.offsets[user + 1]; ++entry) {
      gaps.push_back(times[entry] - times[entry - 1]);
    }
  }
  return gaps;
}

Curve activity_curve(const Users& users, const Users& real) {
  const auto [first, last] = std::ranges::minmax(times_of(real));
  const Values middles = equal_bins(first, last + 1, 40);
  return curve_of(middles, histogram(times_of(users), middles));
}

Values week_shares(const Users& users) {
  Values hours = times_of(users);
  // Unix time began on a Thursday.
  for (double& hour : hours) hour = std::floor(hour / 3600) + 3 * 24;
  for (double& hour : hours) hour -= 168 * std::floor(hour / 168);
  return histogram(hours, equal_bins(-0.5, 167.5, 168));
}

Values lives_of(const Users& users) {
  Values lives;
  for (const Values& times : times_by_item(users)) {
    if (times.size() >= 10) lives.push_back(quantile(times, 0.75) - quantile(times, 0.25));
  }
  return lives;
}

Figure median_life(const Users& users) {
  const Values lives = lives_of(users);
  return lives.size() < 3 ? Figure() : quantile(lives, 0.5);
}

double top_ten_share(const Users& users) {
  std::map<double, std::map<int32_t, double>> days;
  for (size_t entry = 0; const double time : times_of(users))
    ++days[std::floor(time / day_seconds)][users.events.items[entry++]];
  double leading = 0;
  for (const auto& [day, items] : days) {
    Values counts;
    for (const auto& [item, count] : items) counts.push_back(count);
    std::ranges::sort(counts, std::greater());
    leading +=
        std::reduce(counts.begin(), counts.begin() + std::min<int64_t>(10, std::ssize(counts)));
  }
  return leading / static_cast<double>(users.events.size());
}

Figure early_share(const Users& users, const Users& real) {
  const std::vector<Values> made = times_by_item(users);
  int64_t early = 0;
  int64_t events = 0;
  for (size_t item = 0; const Values& times : times_by_item(real)) {
    const Values& own = made[item++];
    if (times.size() < 20) continue;
    events += std::ssize(own);
    const double limit = std::ranges::min(times) - day_seconds;
    early += std::ranges::count_if(own, [&](double time) { return time < limit; });
  }
  return events == 0 ? Figure() : share_of(early, events);
}

double tick_of(const Users& users) {
  Values times = times_of(users);
  std::ranges::sort(times);
  std::adjacent_difference(times.begin(), times.end(), times.begin());
  times.front() = day_seconds;
  std::erase(times, 0);
  return std::ranges::min(times);
}

}  // namespace ratesynth::evaluate
