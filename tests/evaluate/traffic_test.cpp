#include <gmock/gmock.h>

#include "measured.hpp"
#include "ratesynth/evaluate/sequences.hpp"
#include "support/planted_events.hpp"

namespace ratesynth::evaluate {
namespace {

constexpr int64_t hour_length = 3600;
constexpr int64_t day_length = 24 * hour_length;
constexpr int64_t first_monday = 4 * day_length;

struct NewsSite {
  int64_t users = 700;
  bool has_office_hours = true;
  bool has_lives = true;
  int64_t tick = 1;
};

/// Five articles appear on each of 70 days, and are read on that day or the next.
Users readers_of(const NewsSite& site, uint64_t seed) {
  std::vector<std::vector<std::pair<int32_t, int64_t>>> histories(site.users);
  RandomStream random(seed, Purpose("test"), 0);
  for (auto& history : histories) {
    history.resize(2 + random.below(2 + random.below(40)));
    for (auto& [item, time] : history) {
      const int64_t day = 7 * random.below(10) + random.below(site.has_office_hours ? 5 : 7);
      time = first_monday + day * day_length +
             (site.has_office_hours ? 9 * hour_length + random.below(8 * hour_length)
                                    : random.below(day_length));
      time -= time % site.tick;
      item = static_cast<int32_t>(5 * (site.has_lives ? day : random.below(70)) + random.below(10));
    }
    std::ranges::stable_sort(history, {}, &std::pair<int32_t, int64_t>::second);
  }
  return test::make_users(355, histories);
}

TEST(Traffic, CountsTheWeekFromMondayAlsoBefore1970) {
  const Values shares = week_shares(test::make_users(1, {{{0, first_monday - 7 * day_length - 1},
                                                          {0, first_monday},
                                                          {0, first_monday + 3599},
                                                          {0, first_monday + 8 * day_length}}}));
  EXPECT_EQ(shares[0], 0.5);
  EXPECT_EQ(shares[24], 0.25);
  EXPECT_EQ(shares[167], 0.25);
}

TEST(Traffic, MeasuresLivesSpikesAndDebuts) {
  std::vector<std::pair<int32_t, int64_t>> history(12);
  for (int32_t item = 0; item < 12; ++item) history[item] = {item, 0};
  for (int64_t day = 1; day <= 12; ++day) history.emplace_back(0, day * day_length);
  const Users users = test::make_users(12, {history});
  EXPECT_THAT(lives_of(users), testing::ElementsAre(6 * day_length));
  EXPECT_EQ(top_ten_share(users), 22.0 / 24);
  EXPECT_EQ(tick_of(users), day_length);
  EXPECT_EQ(early_share(users, test::make_users(12, {20, {{0, 4 * day_length}}})), 3.0 / 13);
  EXPECT_EQ(early_share(users, users), std::nullopt);
}

TEST(Traffic, OtherUsersOfTheSameSiteAreGoodOnAnyLog) {
  for (const NewsSite& site :
       {NewsSite{.users = 300}, {.users = 40}, {.users = 80, .tick = day_length}}) {
    const Judgement judgement =
        test::judgement_of("Times", readers_of(site, 2), readers_of(site, 1));
    EXPECT_EQ(judgement.grade, Grade::good) << judgement.detail;
  }
}

TEST(Traffic, IsPoorWithoutTheRhythmOrWithoutTheLives) {
  const Users real = readers_of({}, 1);
  const auto verdict_for = [&](const NewsSite& site) {
    const Judgement judgement = test::judgement_of("Times", readers_of(site, 2), real);
    EXPECT_EQ(judgement.grade, Grade::poor);
    return judgement.detail;
  };
  const auto faults = [](const std::string& title) {
    return testing::ContainsRegex(title + ": [0-9.%]+, where good is at most [0-9.%]+\\.( |$)");
  };
  EXPECT_THAT(verdict_for({.has_office_hours = false}), faults("over the week"));
  EXPECT_THAT(verdict_for({.has_lives = false}),
              testing::AllOf(faults("in lives"), faults("in spikes"), faults("the debut"),
                             testing::Not(faults("over the week"))));
}

TEST(Traffic, OfAHandfulOfUsersIsNotGraded) {
  const Users few = readers_of({.users = 10}, 1);
  EXPECT_EQ(test::judgement_of("Times", few, few).grade, Grade::unknown);
}

}  // namespace
}  // namespace ratesynth::evaluate
