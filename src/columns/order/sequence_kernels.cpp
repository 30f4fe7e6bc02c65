#include <algorithm>

#include "columns/order/sequencer.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "columns/order/sequence_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "columns/order/forest-inl.hpp"
#include "columns/order/sessions-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::columns::HWY_NAMESPACE {

/// Shares a user's returns among their items, and lists all their events in the cohort's `places`,
/// under `keys` that order them. The path has the items' order.
HWY_INLINE void add_returns(const Order& order, int lane, std::span<const int32_t> row,
                            int64_t length, Cohort& cohort) {
  const Returns& returns = order.returns;

  // The forest starts a stream from the key as it is.
  RandomKey key = (*cohort.user_keys)[cohort.first + lane];
  std::ranges::reverse(key);
  RandomStream random(key);
  const int64_t degree = std::ssize(row);
  const int64_t first_row = Returns::row_of(length, degree, 0);
  const auto draw_returns = [&](int64_t step) {
    const uint8_t stickiness = returns.stickiness[row[cohort.path(step, lane)]];
    const uint64_t bits = random.bits();
    if (order.pair_returns.empty()) return (1 + stickiness) << bits % 4;
    const int64_t place = (first_row + std::bit_width(stickiness)) * codes_in_a_row + bits % 256;
    return static_cast<int32_t>(number_of(order.pair_returns[place], bits >> 8));
  };
  double total = 0;
  for (int64_t step = 0; step < degree; ++step)
    total += cohort.keys(step, lane) = draw_returns(step);
  // Too few are made up by further draws first, since to scale them up would blur their histogram.
  for (int64_t left = 2 * degree; left > 0 && total < static_cast<double>(length - degree);
       --left) {
    const int64_t step = random.below(degree);
    const int32_t more = std::max(draw_returns(step) - cohort.keys(step, lane), 0);
    cohort.keys(step, lane) += more;
    total += more;
  }
  if (total == 0) total = cohort.keys(random.below(degree), lane) = 1;

  const int64_t stride = (1 << 30) / degree;
  const double scale = static_cast<double>(length - degree) / total;
  // Short of 1, so that rounding errors add no event.
  double due = 0.001 + 0.998 * random.uniform();
  for (int64_t step = 0, place = degree; step < degree; ++step) {
    const int32_t index = cohort.path(step, lane);
    due += scale * cohort.keys(step, lane);
    const int64_t count = degree + static_cast<int64_t>(due) - place;
    auto turn = cohort.keys(step, lane) = static_cast<int32_t>(step * stride + stride / 2);
    cohort.places(step, lane) = index;
    // Visits to a lasting item are spread over the history. One to an item that flares comes after
    // the next item, if it lives to see that.
    const auto [opens, width, wish] = Window::cells_of(cohort.windows(index, lane));
    const int32_t next = cohort.path(std::min(step + 1, degree - 1), lane);
    const bool sees_next = Window::cells_of(cohort.windows(next, lane)).wish < opens + width;
    const int64_t soon = turn + (sees_next ? stride + 1 : 0);
    for (int64_t visit = 0; visit < count; ++visit, ++place) {
      const uint64_t bits = random.bits();
      const int64_t any = (visit << 30 | static_cast<int64_t>(bits >> 34)) / count;
      if (static_cast<uint8_t>(bits) >= returns.again_chance)
        turn = static_cast<int32_t>(soon + (any - soon) * width / (moments >> cell_bits));
      cohort.keys(place, lane) = turn;
      cohort.places(place, lane) = index | return_mark;
    }
  }
}

/// Fills in the cohort's users. Spare lanes repeat the last.
HWY_INLINE void load_users(const Batch& batch, std::span<const uint32_t> users,
                           const UserBlock& block, Cohort& cohort) {
  std::array<int32_t, lanes> firsts, degrees, lengths;
  for (int lane = 0; lane < lanes; ++lane) {
    const int64_t user = users[std::min<size_t>(lane, users.size() - 1)];
    firsts[lane] = static_cast<int32_t>(block.rows.offsets[user] - batch.first_entry);
    degrees[lane] = block.rows.degree(user);
    lengths[lane] = static_cast<int32_t>(block.events.length(user));
  }
  cohort.users = static_cast<int>(users.size());
  cohort.degrees = hn::LoadU(indices, degrees.data());
  cohort.lengths = hn::LoadU(indices, lengths.data());
  cohort.highest_degree = hn::GetLane(hn::MaxOfLanes(indices, cohort.degrees));
  cohort.longest = hn::GetLane(hn::MaxOfLanes(indices, cohort.lengths));
  for (int32_t index = 0; index < cohort.highest_degree; ++index) {
    const Ints entry =
        hn::LoadU(indices, firsts.data()) + hn::Min(ints(index), cohort.degrees - ints(1));
    const Ints item = look_up(&block.rows.items[batch.first_entry], entry);
    cohort.items.set(index, item);
    cohort.habits.set(index, look_up(batch.habits.data(), item));
  }
}

void arrange_batch(const model::Model& model, const Order& order, const Clock* clock, Batch& batch,
                   UserBlock& block) {
  const Interactions& rows = block.rows;
  Events& events = block.events;
  int64_t most_items = 0;
  int64_t most_events = 0;
  for (const uint32_t user : batch.users) {
    most_items = std::max<int64_t>(most_items, rows.degree(user));
    most_events = std::max(most_events, events.length(user));
  }
  Cohort cohort(most_items, most_events);
  cohort.user_keys = &batch.keys;
  Forest forest(order, cohort, most_items);
  std::optional<Sessions> sessions;
  if (clock != nullptr) sessions.emplace(order, *clock, cohort, most_events);
  int64_t* const times = events.times().data();
  float* const ratings = events.ratings().data();

  for (; cohort.first < std::ssize(batch.users); cohort.first += lanes) {
    const auto count =
        static_cast<int>(std::min<int64_t>(lanes, std::ssize(batch.users) - cohort.first));
    const std::span<const uint32_t> users(&batch.users[cohort.first], count);
    load_users(batch, users, block, cohort);
    forest.plant(sessions ? sessions->draw_lifetimes() + floats(1) : floats(0));
    std::array<int32_t, lanes> leaders;
    for (int lane = 0; lane < count; ++lane)
      leaders[lane] = forest.list_leaders(lane, rows.row(users[lane]));
    for (int lane = 0; lane < count; ++lane)
      forest.join(lane, rows.row(users[lane]), leaders[lane], batch.roots.data());
    forest.walk();
    if (model.has_repeats()) {
      for (int32_t step = 0; step < cohort.longest; ++step) {
        cohort.keys.set(step, ints(INT32_MAX));
        cohort.places.set(step, ints(0));
      }
      for (int lane = 0; lane < count; ++lane)
        add_returns(order, lane, rows.row(users[lane]), events.length(users[lane]), cohort);
      cohort.sort(cohort.longest);
      std::swap(cohort.path, cohort.places);
    }
    if (sessions) {
      sessions->draw_gaps();
      sessions->place_events();
      sessions->tell_times();
    }
    for (int32_t step = 0; step < cohort.longest; ++step) {
      const Ints visit = sessions ? cohort.path.at(cohort.places[step]) : cohort.path[step];
      cohort.places.set(step, visit & ints(return_mark - 1));
    }

    for (int lane = 0; lane < count; ++lane) {
      const int64_t length = events.length(users[lane]);
      const int64_t first = events.offsets[users[lane]];
      const auto spell = [&](const auto* row, auto* out) {
        const int32_t* visits = &cohort.places(0, lane);
        for (int64_t step = 0; step < length; ++step) out[step] = row[visits[step * lanes]];
      };
      spell(rows.row(users[lane]).data(), &events.items[first]);
      if (!rows.values.empty()) spell(rows.row_values(users[lane]).data(), &ratings[first]);
      if (!sessions) continue;
      const int32_t* ticks = &cohort.keys(0, lane);
      const int64_t origin = model.time_span.front();
      for (int64_t step = 0, tick = order.timing.tick; step < length; ++step)
        times[first + step] = origin + tick * ticks[step * lanes];
    }
  }
}

}  // namespace ratesynth::columns::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::columns {

HWY_EXPORT(arrange_batch);

void Sequencer::fill_batch(UserBlock& block) {
  HWY_DYNAMIC_DISPATCH(arrange_batch)(model_, order_, clock_ ? &*clock_ : nullptr, batch_, block);
}

}  // namespace ratesynth::columns
#endif
