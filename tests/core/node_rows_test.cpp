#include "ratesynth/core/node_rows.hpp"

#include <gmock/gmock.h>

#include "support/fixtures.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth {
namespace {

TEST(NodeRows, HoldAllRanksRowsOnceOnANodeByUserAndByItem) {
  const Interactions rows = test::planted_rows({.users = 5, .items = 70});
  const Interactions columns = transposed(rows);
  for (const int size : {1, 3, 7}) {
    std::vector<const int32_t*> addresses(size);
    test::on_ranks(size, [&](Collective& ranks) {
      const Interactions mine = test::share_of(ranks, rows).rows;
      const NodeRows by_user(ranks, mine);
      const NodeRows by_item(ranks, ItemUsers(ranks, mine, count_items(ranks, mine)).users);
      EXPECT_THAT(by_user.offsets, testing::ElementsAreArray(rows.offsets));
      EXPECT_THAT(by_user.entries, testing::ElementsAreArray(rows.items));
      EXPECT_THAT(by_item.offsets, testing::ElementsAreArray(columns.offsets));
      EXPECT_THAT(by_item.entries, testing::ElementsAreArray(columns.items));
      addresses[ranks.rank()] = by_user.entries.data();
    });
    EXPECT_EQ(addresses[0], addresses[std::min(1, size - 1)]);
  }
}

TEST(NodeSums, AddUpOverRanksAndNodesInATableOfAnySize) {
  for (const int64_t count : {3, 100'000, 600'000}) {
    test::on_ranks(5, [&](Collective& ranks) {
      NodeSums sums(ranks, count);
      for (int64_t step = 0; step < 2 * count; ++step)
        sums.add(step % count, ranks.rank() - step % count);
      const LookupTable<int64_t> totals = sums.finish();
      for (int64_t place = 0; place < count; ++place) ASSERT_EQ(totals[place], 20 - 10 * place);
    });
  }
}

}  // namespace
}  // namespace ratesynth
