#include "ratesynth/core/collective.hpp"

#include <gmock/gmock.h>

#include "ratesynth/core/errors.hpp"
#include "support/fixtures.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth {
namespace {

TEST(Agree, GivesEveryRankTheErrorOfTheLowestThatFailed) {
  test::on_ranks(5, [](Collective& ranks) {
    const auto fail_on_some = [&] {
      if (ranks.rank() >= 2) throw Error("from rank " + std::to_string(ranks.rank()));
    };
    EXPECT_EQ(test::error_of([&] { agree(ranks, fail_on_some); }), "from rank 2");
  });
}

TEST(Agree, KeepsTheKindAndTheOption) {
  test::on_ranks(2, [](Collective& ranks) {
    const auto fail = [] { throw UsageError(option("shard_users", "5") + " or " + option("x")); };
    EXPECT_THAT(
        [&] { on_root(ranks, fail); },
        testing::Throws<Error>(AllOf(testing::Property(&Error::kind, ErrorKind::usage),
                                     testing::Property(&Error::concerned_option, "shard_users"))));
  });
}

TEST(Options, AreSpeltByTheFrontEndAndOtherTextIsLeftAlone) {
  const std::string text =
      "'--a_b' " + option("skip_columns") + ", " + option("layout", "a b") + ".";
  EXPECT_EQ(spell_options(text, as_flag), "'--a_b' --skip-columns, --layout a b.");
  EXPECT_EQ(spell_options(text, [](auto name, auto) { return std::string(name) + "="; }),
            "'--a_b' skip_columns=, layout=.");
}

TEST(Narrowed, RefusesWhatWouldWrap) {
  EXPECT_EQ(narrowed(int32_limit, "items"), int32_limit);
  EXPECT_EQ(test::error_of([] { narrowed(int64_t{1} << 32, "items"); }),
            "4294967296 items is outside 0 to 2^31 - 1");
}

TEST(EvenShare, CoversTotalsWhoseProductWithThePartOverflows) {
  constexpr int64_t total = int64_t{1} << 61;
  EXPECT_EQ(even_share(total, 1024, 1023), (Range{total - total / 1024, total}));
  EXPECT_EQ(even_share(2, 5, 0), (Range{0, 0}));
  EXPECT_EQ(even_share(7, 3, 1), (Range{2, 4}));
}

}  // namespace
}  // namespace ratesynth
