#include "ratesynth/core/random.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "ratesynth/core/philox.hpp"
#include "ratesynth/core/portable_math.hpp"

namespace ratesynth {
namespace {

// From the known-answer vectors that its authors publish with Random123.
TEST(Philox, GivesItsPublishedAnswers) {
  EXPECT_EQ(philox::scramble({}, 0), (RandomKey{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox::scramble({~0U, ~0U, ~0U, ~0U}, ~uint64_t{0}),
            (RandomKey{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(philox::scramble({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
            (RandomKey{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(RandomKey, DependsOnEveryPartOfItsCounter) {
  const RandomKey key = random_key(1, Purpose("a"), 5);
  EXPECT_EQ(key, random_key(1, Purpose("a"), 5));
  EXPECT_NE(key, random_key(1 + (uint64_t{1} << 32), Purpose("a"), 5));
  EXPECT_NE(key, random_key(1, Purpose("b"), 5));
  EXPECT_NE(key, random_key(1, Purpose("a"), 5 + (uint64_t{1} << 32)));
  EXPECT_NE(key, random_key(1, Purpose("a"), 5, 1));
}

TEST(RandomStream, HasTheMomentsOfItsDistributions) {
  RandomStream random(1, Purpose("moments"), 0);
  constexpr int draws = 200000;
  double uniform = 0, exponential = 0, normal = 0, square = 0;
  for (int draw = 0; draw < draws; ++draw) {
    uniform += random.uniform() / draws;
    exponential += random.exponential() / draws;
    const double value = random.normal();
    normal += value / draws;
    square += value * value / draws;
  }
  EXPECT_NEAR(uniform, 0.5, 0.003);
  EXPECT_NEAR(exponential, 1, 0.01);
  EXPECT_NEAR(normal, 0, 0.01);
  EXPECT_NEAR(square, 1, 0.015);
}

TEST(PortableMath, AgreesWithTheCLibrary) {
  for (int step = -2000; step <= 2000; ++step) {
    const double x = step * 0.3137;
    EXPECT_NEAR(portable_exp(x) / std::exp(x), 1, 2e-15) << x;
    EXPECT_NEAR(portable_log(std::exp(x)), x, 1e-15 * (1 + std::abs(x))) << x;
  }
}

}  // namespace
}  // namespace ratesynth
