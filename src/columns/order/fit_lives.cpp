#include <algorithm>
#include <cmath>
#include <numbers>

#include "columns/order/fit_steps.hpp"
#include "ratesynth/core/node_rows.hpp"
#include "ratesynth/core/portable_math.hpp"

namespace ratesynth::columns {
namespace {

/// A user had the item at this moment.
struct Meeting {
  int32_t item;
  int32_t moment;
};

/// One for each of a user's items, at a random one of its events. So a user counts once, and an
/// item that they keep returning to does not seem to fade.
std::vector<Meeting> meetings_of(const Reference& reference, const model::Model& model,
                                 const Order& order) {
  const Clock clock(order.timing, order.rhythm);
  std::vector<Meeting> meetings;
  std::vector<int64_t> visits(model.items());
  std::vector<int64_t> chosen(model.items());
  for (int64_t user = 0; user < reference.rows.users(); ++user) {
    RandomStream random(model.seed, Purpose("meetings"), reference.first_user + user);
    const std::span<const int64_t> times = reference.events.times_of(user);
    for (size_t place = 0; const int32_t item : reference.events.items_of(user)) {
      if (random.below(++visits[item]) == 0) chosen[item] = times[place];
      ++place;
    }
    for (const int32_t item : reference.rows.row(user)) {
      const int64_t ticks = (chosen[item] - model.time_span.front()) / order.timing.tick;
      const double within_grain = random.uniform() * static_cast<double>(order.rhythm.grain);
      meetings.push_back({item, clock.moment_at(static_cast<double>(ticks) + within_grain)});
      visits[item] = 0;
    }
  }
  return meetings;
}

/// Collective. For each item, the middle of the `step` in which it had its `wanted` users, found a
/// bit at a time.
std::vector<int32_t> arrivals_of(Collective& ranks, std::span<const Meeting> meetings,
                                 std::span<const int64_t> wanted, int32_t step) {
  std::vector<int32_t> arrivals(wanted.size());
  for (int32_t bit = 1 << 30; bit >= step; bit /= 2) {
    NodeSums sums(ranks, std::ssize(wanted));
    for (const auto [item, moment] : meetings)
      sums.add(item, moment < (arrivals[item] | bit) ? 1 : 0);
    const LookupTable<int64_t> users = sums.finish();
    for (size_t item = 0; item < users.size(); ++item)
      arrivals[item] |= users[item] < wanted[item] ? bit : 0;
  }
  for (int32_t& arrival : arrivals) arrival = std::min(arrival + step / 2, moments - 1);
  return arrivals;
}

/// For an item whose `rank`th user of so many came at `arrival`, a share of the span's traffic. The
/// logarithms of the others' distances from that have this mean. Unless the figures tell clearly
/// otherwise, an item was there from the start, and never fades.
int32_t life_of(double arrival, double rank, double users, double log_distance) {
  const double share = rank / (users + 1);
  const bool is_late =
      arrival > share + least_deviations * std::sqrt(share * (1 - share) / (users + 2));
  const double debut = is_late ? (arrival - share) / (1 - share) : 0;
  const double before = (arrival - debut) / (1 - debut);
  const double if_lasting = portable_log(1 - debut) + before * portable_log(before) +
                            (1 - before) * portable_log(1 - before) - 1;
  double shortness = if_lasting - log_distance;
  if (shortness * std::sqrt(users - 1) < least_deviations) shortness = 0;
  // A flare starts at once, so it is not traced back from its arrival.
  const double start = arrival - (arrival - debut) * portable_exp(-2 * shortness);
  const auto kind = static_cast<int32_t>(std::floor(2 * shortness / std::numbers::ln2 + 0.5));
  return static_cast<int32_t>(start * (moments >> cell_bits)) << 8 | std::min(kind, life_kinds - 1);
}

/// The kind that a life as short would have if it began with the span.
int32_t narrowness_of(int32_t life) {
  constexpr int32_t cells = moments >> cell_bits;
  return life % 256 + (log_code(cells) - log_code(cells - life / 256)) / 2;
}

/// Collective. A falling density is a mixture of even ones (Khinchin), whose weights follow from
/// how many ages lie in each half, quarter and so on of the rest of the span.
CodeRows halvings_of(Collective& ranks, std::span<const Meeting> meetings,
                     std::span<const int32_t> lives) {
  constexpr int64_t octaves = most_halvings;
  std::vector<int64_t> counts(life_kinds * octaves);
  for (const auto [item, moment] : meetings) {
    const int32_t debut = lives[item] >> 8 << cell_bits;
    const uint32_t times_in_rest = (moments - debut) / (std::abs(moment - debut) + 1);
    const int64_t octave = std::bit_width(std::max(times_in_rest, 1U)) - 1;
    ++counts[lives[item] % 256 * octaves + std::min(octave, octaves - 1)];
  }
  ranks.allreduce(counts, Reduction::sum);
  // The first kind lasts.
  CodeRows rows(codes_in_a_row);
  for (int64_t kind = 1; kind < life_kinds; ++kind) {
    const auto ages = std::span(counts).subspan(kind * octaves, octaves);
    const std::vector<int64_t> older = offsets_of(ages);
    for (int64_t place = 0, octave = 0; place < codes_in_a_row; ++place) {
      while (2 * codes_in_a_row * (older[octave + 1] + ages[octave]) <
             (2 * place + 1) * older.back())
        ++octave;
      rows.push_back(static_cast<uint8_t>(octave));
    }
  }
  return rows;
}

}  // namespace

void fit_lives(Collective& ranks, const Reference& reference, const Support& support,
               const model::Model& model, Order& order) {
  const std::vector<Meeting> meetings = meetings_of(reference, model, order);
  const int64_t min_users = std::max<int64_t>(2, model.floor.min_users);
  ItemMeans periods(model.items());
  for (const auto [item, moment] : meetings) periods.add(item, 1 + (moment >> period_bits));
  periods.sum_over(ranks);
  order.timing.seasons = periods.means(127.5, support);

  std::vector<int64_t> ranks_of_arrival;
  ranks_of_arrival.reserve(model.items());
  for (int32_t item = 0; item < model.items(); ++item)
    ranks_of_arrival.push_back(std::max(min_users, periods.users(item) / users_for_an_early_one));
  // A step holds the meetings of a group, so that it is nobody's own time.
  const auto step = static_cast<int32_t>(std::bit_floor<uint64_t>(
      std::clamp<int64_t>(4 * min_users * moments / model.interactions, 1 << cell_bits, 1 << 30)));
  const std::vector<int32_t> arrivals = arrivals_of(ranks, meetings, ranks_of_arrival, step);
  constexpr double log_unit = 1024;
  const auto log_of = [&](int32_t distance) {
    return std::llround(log_unit *
                        portable_log(static_cast<double>(std::max(distance, step / 2)) / moments));
  };
  NodeSums sums(ranks, model.items());
  for (const auto [item, moment] : meetings)
    sums.add(item, log_of(std::abs(moment - arrivals[item])));
  const LookupTable<int64_t> log_distances = sums.finish();

  const auto has_own = [&](int32_t item) {
    return item < support.first_rare && periods.users(item) >= min_users;
  };
  LookupTable<int32_t>& lives = order.lives.of_item;
  lives.resize(model.items());
  order.timing.debuts.resize(model.items());
  std::vector<int32_t> lenders;
  int64_t firmness = 0;
  int64_t lenders_users = 0;
  for (int32_t item = 0; item < model.items(); ++item) {
    if (!has_own(item)) continue;
    const auto users = static_cast<double>(periods.users(item));
    // Less that of the user who arrived.
    const double log_distance =
        static_cast<double>(log_distances[item] - log_of(0)) / log_unit / (users - 1);
    lives[item] = life_of(static_cast<double>(arrivals[item]) / moments,
                          static_cast<double>(ranks_of_arrival[item]), users, log_distance);
    order.timing.debuts[item] = static_cast<uint8_t>(arrivals[item] >> period_bits);
    lenders.push_back(item);
    const int32_t kind = narrowness_of(lives[item]);
    firmness +=
        periods.users(item) *
        std::clamp(256 * (kind - last_soft_kind) / (first_firm_kind - last_soft_kind), 0, 256);
    lenders_users += periods.users(item);
  }
  // Where most items flare, the flares decide users' sessions, and waiving the rest gains nothing.
  order.lives.firmness = firmness / std::max<int64_t>(lenders_users, 1);
  order.lives.halvings = halvings_of(ranks, meetings, lives);

  // The others borrow the life of one of the less popular, which says nothing of their own.
  std::ranges::stable_sort(lenders, {}, [&](int32_t item) { return periods.users(item); });
  RandomStream random(model.seed, Purpose("borrowed lives"), 0);
  for (int32_t item = 0; item < model.items() && !lenders.empty(); ++item) {
    if (!has_own(item))
      lives[item] = lives[lenders[random.below(divide_up(std::ssize(lenders), 2))]];
  }
  for (const int32_t item : lenders)
    lives[item] |= narrowness_of(lives[item]) >= first_firm_kind ? firm_mark : 0;
}

}  // namespace ratesynth::columns
