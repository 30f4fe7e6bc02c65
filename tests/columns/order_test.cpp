// Order, times and repeats, from a planted reference to synthetic users.
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "columns/order/order.hpp"
#include "ratesynth/columns/table.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/methods/table.hpp"
#include "ratesynth/store/files.hpp"
#include "ratesynth/store/model_file.hpp"
#include "support/models.hpp"

namespace ratesynth::columns::order_test {
namespace {

using model::Model;

constexpr int32_t items = 200;
constexpr int64_t day = 86'400;
constexpr int64_t epoch = 1'600'000'000;
constexpr Timeline everything{true, true, true};

using Histories = std::vector<std::vector<std::pair<int32_t, int64_t>>>;

/// Users step up through the items by 1 to 3, and item i is in season on about day i. A third of
/// the gaps are ties, a third are minutes and a third are days. A fifth of the events are returns.
Histories planted(bool has_returns) {
  Histories histories(600);
  RandomStream random(1, Purpose("test"), 0);
  for (auto& history : histories) {
    auto item = static_cast<int32_t>(random.below(items - 20));
    int64_t time = epoch + item * day + random.below(day);
    for (int64_t left = 5 + random.below(10); left > 0 && item < items; --left) {
      history.emplace_back(item, time);
      if (has_returns && random.below(4) == 0) history.emplace_back(history.front().first, time);
      item += 1 + static_cast<int32_t>(random.below(3));
      time += std::array{int64_t{0}, 60 + random.below(600),
                         day + random.below(8 * day)}[random.below(3)];
    }
  }
  return histories;
}

UserBlock block_of(std::span<const Histories::value_type> histories, int32_t item_count,
                   bool has_times) {
  UserBlock block;
  block.rows.item_count = item_count;
  for (const auto& history : histories) {
    for (const auto& [item, time] : history) {
      block.events.items.push_back(item);
      block.events.ratings().push_back(static_cast<float>(1 + item % 5));
      if (has_times) block.events.times().push_back(time);
    }
    block.events.offsets.push_back(std::ssize(block.events.items));
  }
  derive_rows(block);
  return block;
}

Model fit(const Histories& histories, Timeline timeline, int size = 1, int64_t min_support = 2,
          int32_t item_count = items, std::string_view method = "links") {
  Model model = test::result_on_ranks(size, [&](Collective& ranks) {
    Reference reference = test::share_of(ranks, block_of(histories, item_count, false).rows);
    const auto own = std::span(histories).subspan(reference.first_user, reference.rows.users());
    reference.events = block_of(own, item_count, timeline.times).events;
    reference.schema = schema_of(timeline, reference.schema.has(rating_column));
    Log silent;
    const model::FitOptions options{.min_support = min_support, .keep_ratings = true};
    return fit_columns(ranks, reference, options, all(),
                       fit_items(ranks, reference, methods::named(method), options, silent),
                       silent);
  });
  validate(model);
  return model;
}

const Model& full_model() {
  static const Model model = fit(planted(true), everything);
  return model;
}

UserBlock made(const Model& model, Range users) {
  UserBlock block;
  generate::Generator(model, {}).generate(users, block);
  return block;
}

/// Of the steps from one event to the next, which `counts` is given by the place of the second.
double share_of_steps(const Events& events, const std::function<bool(int64_t)>& counts) {
  double counted = 0;
  for (int64_t user = 0; user < events.users(); ++user) {
    for (int64_t entry = events.offsets[user] + 1; entry < events.offsets[user + 1]; ++entry)
      counted += counts(entry) ? 1 : 0;
  }
  return counted / static_cast<double>(events.size() - events.users());
}

TEST(Order, IsTheSameAtAnyRankCountAndOnEveryVectorPath) {
  EXPECT_TRUE(fit(planted(true), everything, 3) == full_model());
  const UserBlock expected = made(full_model(), {0, 500});
  test::on_every_vector_path([&] { EXPECT_TRUE(made(full_model(), {0, 500}) == expected); });
}

TEST(Order, GivesAUserTheSameEventsAloneAndAfterSavingAndLoading) {
  store::start_hdf5();
  const test::ScratchFolder scratch;
  store::write_model(scratch / "model.h5", full_model(), false);
  const Model loaded = store::read_model(scratch / "model.h5", {methods::all(), all()});
  EXPECT_TRUE(loaded == full_model());
  constexpr int64_t first = 5'000'000'000;
  const Events all = made(full_model(), {first, first + 100}).events;
  const Events alone = made(loaded, {first + 77, first + 78}).events;
  EXPECT_THAT(alone.items, testing::ElementsAreArray(all.items_of(77)));
  EXPECT_THAT(alone.times(), testing::ElementsAreArray(all.times_of(77)));
}

TEST(Order, HasTheItemsAndRatingsOfTheRowsInItsEvents) {
  const UserBlock block = made(full_model(), {0, 2000});
  UserBlock derived = block;
  derive_rows(derived);
  EXPECT_TRUE(derived.rows == block.rows);
}

TEST(Order, GoesWithEveryMethod) {
  const Events real = block_of(planted(true), items, true).events;
  const auto ties = [](const Events& of) {
    return share_of_steps(
        of, [&](int64_t entry) { return of.times()[entry] == of.times()[entry - 1]; });
  };
  for (const std::string_view method : {"paper", "latent"}) {
    const UserBlock block = made(fit(planted(true), everything, 1, 2, items, method), {0, 3000});
    UserBlock derived = block;
    derive_rows(derived);
    EXPECT_TRUE(derived.rows == block.rows) << method;
    EXPECT_GT(block.events.size(), block.rows.size()) << method;
    EXPECT_NEAR(ties(block.events), ties(real), 0.05) << method;
  }
}

TEST(Order, PilesNoUsersIntoOneSecond) {
  Histories histories = planted(false);
  // Some stay to the very end, and a burst gives several periods the same end.
  for (auto& history : std::span(histories).first(100)) history.back().second = epoch + 300 * day;
  for (auto& history : std::span(histories).last(20)) {
    for (auto& event : history) event.second = epoch + 90 * day;
  }
  const Model model = fit(histories, {.order = true, .times = true}, 1, 2, items, "paper");
  const Events events = made(model, {0, 18'000}).events;
  std::map<int64_t, int64_t> users;
  for (int64_t user = 0; user < events.users(); ++user) {
    const auto times = events.times_of(user);
    for (const int64_t time : std::set(times.begin(), times.end())) ++users[time];
  }
  EXPECT_THAT(users, testing::Each(testing::Pair(testing::_, testing::Le(10))));
}

TEST(Order, CountsAsManyEventsAsItMakes) {
  constexpr Range users{11, 5000};
  EXPECT_EQ(generate::Generator(full_model(), {}).count(users).training_events,
            made(full_model(), users).events.size());
}

TEST(Order, KeepsTheDirectionOfStepsWithoutTimes) {
  Histories histories = planted(false);
  // Against the items' numbers, so that sorted rows would fail.
  for (auto& history : histories) std::ranges::reverse(history);
  const Events events = made(fit(histories, {.order = true}), {0, 2000}).events;
  EXPECT_THAT(events.times(), testing::IsEmpty());
  const auto share_moving = [&](int32_t sign) {
    return share_of_steps(events, [&](int64_t entry) {
      const int32_t step = sign * (events.items[entry] - events.items[entry - 1]);
      return 1 <= step && step <= 3;
    });
  };
  EXPECT_GT(share_moving(-1), 0.4);
  EXPECT_LT(share_moving(1), 0.1);
}

TEST(Order, KeepsTiesSessionsAndPausesWithinTheRealSpan) {
  const Events real = block_of(planted(true), items, true).events;
  const Events events = made(full_model(), {0, 5000}).events;
  const auto share_up_to = [](const Events& of, int64_t gap) {
    return share_of_steps(
        of, [&](int64_t entry) { return of.times()[entry] - of.times()[entry - 1] <= gap; });
  };
  EXPECT_EQ(share_up_to(events, -1), 0);
  for (const int64_t gap : {int64_t{0}, int64_t{3600}, 5 * day})
    EXPECT_NEAR(share_up_to(events, gap), share_up_to(real, gap), 0.05) << gap;
  EXPECT_GE(std::ranges::min(events.times()), std::ranges::min(real.times()));
  EXPECT_LE(std::ranges::max(events.times()), std::ranges::max(real.times()));
}

TEST(Order, FillsASpanOfMoreSecondsThan32BitsHold) {
  Histories histories = planted(false);
  for (auto& history : histories) {
    for (auto& event : history) event.second = (event.second - epoch) * 401;
  }
  const Buffer<int64_t> real = block_of(histories, items, true).events.times();
  const Model model = fit(histories, {.order = true, .times = true});
  const Buffer<int64_t> times = made(model, {0, 5000}).events.times();
  const auto share_after = [](const Buffer<int64_t>& of, int64_t moment) {
    const auto later = std::ranges::count_if(of, [&](int64_t time) { return time > moment; });
    return static_cast<double>(later) / static_cast<double>(of.size());
  };
  for (const int64_t moment : {int64_t{1} << 30, int64_t{1} << 31, int64_t{1} << 32})
    EXPECT_NEAR(share_after(times, moment), share_after(real, moment), 0.05) << moment;
  EXPECT_GT(share_after(real, int64_t{1} << 32), 0.2);
}

TEST(Order, FillsEachDayOfALogOfThreeDates) {
  Histories histories = planted(false);
  for (auto& history : histories) {
    for (auto& event : history) event.second = epoch + event.first * 3 / items * day;
  }
  const Events events =
      made(fit(histories, {.order = true, .times = true}, 1, 2, items, "paper"), {0, 3000}).events;
  std::map<int64_t, double> shares;
  for (const int64_t time : events.times())
    shares[time - epoch] += 1 / static_cast<double>(events.size());
  const auto third = testing::DoubleNear(0.33, 0.1);
  EXPECT_THAT(shares, testing::ElementsAre(testing::Pair(0, third), testing::Pair(day, third),
                                           testing::Pair(2 * day, third)));
}

TEST(Order, MakesAnItemRareBeforeItsDebut) {
  const Events events = made(full_model(), {0, 5000}).events;
  // Chance alone would put a third of the events this early.
  EXPECT_LT(share_of_steps(events,
                           [&](int64_t entry) {
                             return events.times()[entry] <
                                    epoch + (events.items[entry] - 40) * day;
                           }),
            0.1);
}

TEST(Order, KeepsTheShareOfRepeats) {
  const auto share = [](const UserBlock& block) {
    return 1 - static_cast<double>(block.rows.size()) / static_cast<double>(block.events.size());
  };
  EXPECT_NEAR(share(made(full_model(), {0, 5000})), share(block_of(planted(true), items, true)),
              0.02);
}

TEST(Order, StoresNoRealSecondEvenOfABurst) {
  Histories histories = planted(false);
  for (auto& event : histories.front()) event.second = epoch - 12'345;
  histories.push_back(histories.front());
  const Model model = fit(histories, {.order = true, .times = true});
  const Timing& timing = dynamic_cast<const Order&>(*model.columns.front()).timing;
  EXPECT_GT(model.time_span.front(), epoch - 12'345);
  const Buffer<int64_t> times = block_of(histories, items, true).events.times();
  const std::set<int64_t> real(times.begin(), times.end());
  for (const int64_t end : timing.period_ends)
    EXPECT_FALSE(real.contains(model.time_span.front() + end * timing.tick));
}

TEST(Order, StoresNoStepOfTooFewUsers) {
  Histories histories = planted(false);
  for (int copy = 0; copy < 3; ++copy) histories.push_back({{items, epoch}, {items + 1, epoch}});
  const auto successors = [&](int64_t min_support) {
    const Model model = fit(histories, {.order = true}, 1, min_support, items + 2);
    const Succession& succession = dynamic_cast<const Order&>(*model.columns.front()).succession;
    EXPECT_EQ(succession.lateness[items] == 128, min_support > 3);
    return most_successors - std::ranges::count(succession.of(items), items);
  };
  EXPECT_EQ(successors(3), 1);
  EXPECT_EQ(successors(4), 0);
}

TEST(Order, GivesWellFormedEventsForOddReferences) {
  for (const Histories& histories :
       std::vector<Histories>{{{{0, epoch}, {1, epoch}}},
                              {{{0, -5 * day}}, {{1, 7}}},
                              {{{0, -day}, {0, 0}, {1, day}}, {{1, 3}, {1, 3 + day}}},
                              {{{0, 0}, {1, 9'000'000'000}}, {{1, 1}, {0, 2}, {0, 2}}}}) {
    const UserBlock real = block_of(histories, 2, true);
    const Timeline timeline{true, true, real.events.size() > real.rows.size()};
    const Events events = made(fit(histories, timeline, 3, 2, 2), {0, 300}).events;
    EXPECT_GE(std::ranges::min(events.times()), std::ranges::min(real.events.times()));
    EXPECT_LE(std::ranges::max(events.times()), std::ranges::max(real.events.times()));
    for (int64_t user = 0; user < events.users(); ++user)
      EXPECT_TRUE(std::ranges::is_sorted(events.times_of(user)));
  }
}

TEST(Order, RefusesMalformedTables) {
  const auto error_after = [](const std::function<void(Order&)>& damage) {
    Model model = full_model();
    const auto order = std::make_shared<Order>(dynamic_cast<const Order&>(*model.columns.front()));
    model.columns.front() = order;
    damage(*order);
    return test::error_of([&] { validate(model); });
  };
  using testing::HasSubstr;
  EXPECT_THAT(error_after([](Order& order) { order.succession.successors[0] = items; }),
              HasSubstr("successors"));
  EXPECT_THAT(error_after([](Order& order) { order.timing.gaps.pop_back(); }), HasSubstr("times"));
  EXPECT_THAT(error_after([](Order& order) { order.timing.tick = 0; }), HasSubstr("periods"));
  EXPECT_THAT(error_after([](Order& order) { order.rhythm.hours[5] = 0; }), HasSubstr("rhythm"));
  EXPECT_THAT(error_after([](Order& order) { order.lives.of_item[0] = life_kinds; }),
              HasSubstr("lives"));
  EXPECT_THAT(error_after([](Order& order) { order.returns.rates[0] = 255; }),
              HasSubstr("returns"));
}

}  // namespace
}  // namespace ratesynth::columns::order_test
