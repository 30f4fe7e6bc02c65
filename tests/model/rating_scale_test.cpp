#include "ratesynth/model/rating_scale.hpp"

#include <gtest/gtest.h>

#include "support/fixtures.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth::model {
namespace {

TEST(RatingScale, MergesManyValuesButKeepsTheirRangeAtAnyRankCount) {
  Interactions rows = test::planted_rows({.users = 2000});
  RandomStream random(1, Purpose("play counts"), 0);
  for (int64_t entry = 0; entry < rows.size(); ++entry) {
    rows.values.push_back(static_cast<float>(1 + random.below(1 + random.below(1000000))));
  }
  const auto scale_on = [&](int size) {
    return test::result_on_ranks(size, [&](Collective& ranks) {
      return learn_rating_scale(ranks, test::share_of(ranks, rows));
    });
  };
  const RatingScale scale = scale_on(1);
  EXPECT_EQ(scale, scale_on(5));
  EXPECT_LE(std::ssize(scale.levels), max_rating_levels);
  EXPECT_EQ(scale.levels.front(), std::ranges::min(rows.values));
  EXPECT_EQ(scale.levels.back(), std::ranges::max(rows.values));
  for (const float rating : rows.values) {
    ASSERT_NEAR(scale.levels[scale.level_of(rating)] / rating, 1, 0.01);
  }
}

}  // namespace
}  // namespace ratesynth::model
