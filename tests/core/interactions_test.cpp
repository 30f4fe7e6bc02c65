#include <gtest/gtest.h>

#include "ratesynth/core/rising_rows.hpp"
#include "ratesynth/core/user_block.hpp"
#include "support/fixtures.hpp"

namespace ratesynth {
namespace {

TEST(Transposed, CarriesValuesWithTheirEntries) {
  Interactions rows = test::make_rows(3, {{0, 2}, {}, {2}});
  rows.values = {1, 2, 3};
  Interactions columns = test::make_rows(3, {{0}, {}, {0, 2}});
  columns.values = {1, 2, 3};
  EXPECT_EQ(transposed(rows), columns);
}

TEST(WholeRows, MergesHeldOutItemsInOrder) {
  UserBlock block;
  block.rows = test::make_rows(9, {{1, 5}, {4}});
  block.rows.values = {10, 50, 40};
  block.held_out = test::make_rows(9, {{0, 3, 8}, {}});
  block.held_out.values = {0, 30, 80};
  Interactions whole = test::make_rows(9, {{0, 1, 3, 5, 8}, {4}});
  whole.values = {0, 10, 30, 50, 80, 40};
  EXPECT_EQ(whole_rows(block), whole);
}

TEST(Interactions, RiseOnlyIfNoItemIsOutOfOrderOrRange) {
  const std::vector<int64_t> offsets{0, 0, 40, 40, 41, 100, 100};
  std::vector<int32_t> sound(100);
  for (int32_t place = 0; place < 100; ++place) sound[place] = place < 41 ? place : place - 41;
  test::on_every_vector_path([&] {
    EXPECT_TRUE(rows_rise(offsets, sound, 59));
    EXPECT_FALSE(rows_rise(offsets, sound, 58));
    for (int32_t place = 0; place < 100; ++place) {
      std::vector<int32_t> items = sound;
      items[place] = -1;
      EXPECT_FALSE(rows_rise(offsets, items, 59)) << place;
      items[place] = sound[std::max(place - 1, 0)];
      EXPECT_EQ(rows_rise(offsets, items, 59), place == 0 || place == 40) << place;
    }
  });
}

}  // namespace
}  // namespace ratesynth
