#include "ratesynth/model/histograms.hpp"

#include <gtest/gtest.h>

#include "support/thread_ranks.hpp"

namespace ratesynth::model {
namespace {

/// One long row among short and empty ones. `rank` -1 gives the sum of `ranks` ranks.
Histograms lopsided(int rank, int ranks) {
  constexpr int32_t keys = 20'000;
  Histograms histograms;
  Tally tally;
  for (const int32_t length : {0, 3, keys, 0, 0, 40, 1, 0}) {
    for (int32_t key = 0; key < length; ++key) {
      for (int owner = 0; owner < ranks; ++owner) {
        if ((rank < 0 || rank == owner) && (key + owner) % 3 != 0) tally.add(key, 1 + owner);
      }
    }
    tally.move_into(histograms);
  }
  return histograms;
}

TEST(Histograms, SumToTheSameWithEveryRankMergingItsShareOfALongRow) {
  for (const int size : {2, 7}) {
    const Histograms expected = lopsided(-1, size);
    test::on_ranks(size, [&](Collective& ranks) {
      const Histograms mine = lopsided(ranks.rank(), size);
      EXPECT_TRUE(sum_histograms(ranks, mine) == expected);
      EXPECT_LT(test::bytes_received_in_exchanges(ranks), 1.5 * 8 * mine.keys.size());
    });
  }
}

TEST(Histograms, SumWhereRanksHaveNothing) {
  const Histograms empty{{0, 0, 0}, {}, {}};
  const Histograms one{{0, 0, 1}, {int32_t{5}}, {2U}};
  test::on_ranks(3, [&](Collective& ranks) {
    EXPECT_TRUE(sum_histograms(ranks, empty) == empty);
    EXPECT_TRUE(sum_histograms(ranks, ranks.rank() == 1 ? one : empty) == one);
  });
}

}  // namespace
}  // namespace ratesynth::model
