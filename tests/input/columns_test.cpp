#include <cmath>

#include "input/reading.hpp"

namespace ratesynth::input {
namespace {

using Integers = std::vector<int64_t>;
using Reals = std::vector<double>;

Vocabulary texts_of(std::initializer_list<std::string_view> ids) {
  Vocabulary texts;
  for (const std::string_view id : ids) texts.push_back(id);
  return texts;
}

std::string from_columns(const std::vector<NamedColumn>& columns, const ReadOptions& options = {}) {
  return test::result_on_ranks(2, [&](Collective& ranks) -> std::string {
    try {
      const auto text =
          gather_all(ranks, spelled_out(read_columns(ranks, "frame", columns, options).reference))
              .values;
      return {text.begin() + 1, text.end()};
    } catch (const Error& error) {
      return spell_options(error.what(), as_flag);
    }
  });
}

TEST(Columns, IdsOfEveryTypeAreTheIdsOfTheirText) {
  const Integers users{2, 1, 1};
  const Integers numbers{7, -3, 12345678901};
  const Reals reals{7, -3, 12345678901};
  const Vocabulary texts = texts_of({"7", "-3", "12345678901"});
  const Vocabulary dictionary = texts_of({"unused", "12345678901", "-3", "7"});
  const Integers positions{3, 2, 1};
  for (const Column& items :
       {Column{.integers = numbers}, Column{.reals = reals}, Column{.texts = &texts},
        Column{.integers = positions, .texts = &dictionary}}) {
    EXPECT_EQ(from_columns({{"movieId", items}, {"userId", {users}}}), "-3 12345678901 | 7");
  }
  const Reals rounded{1, 2, 1e17};
  EXPECT_THAT(from_columns({{"user", {users}}, {"item", {.reals = rounded}}}),
              HasSubstr("too large to be exact"));
  const Vocabulary bytes = texts_of({"a", "caf\xc3\xa9", "\xff"});
  EXPECT_THAT(from_columns({{"user", {users}}, {"item", {.texts = &bytes}}}),
              AllOf(HasSubstr("frame:3: "), HasSubstr("UTF-8")));
}

TEST(Columns, NullsAreMissing) {
  const Integers numbers{1, 2, 3};
  const std::vector<uint8_t> second{0, 1, 0};
  const Reals reals{1, NAN, 3};
  const Vocabulary dictionary = texts_of({"1", "3"});
  const Integers positions{0, -1, 1};
  for (const Column& gappy :
       {Column{.integers = numbers, .is_null = second}, Column{.reals = reals},
        Column{.integers = positions, .texts = &dictionary}}) {
    const std::vector<NamedColumn> users{{"user", gappy}, {"item", {numbers}}};
    EXPECT_THAT(from_columns(users),
                AllOf(HasSubstr("frame:2: "), HasSubstr("--skip-missing-ids")));
    EXPECT_EQ(from_columns(users, {.skip_missing_ids = true}), "1 | 3");
    const std::vector<NamedColumn> ratings{
        {"user", {numbers}}, {"item", {numbers}}, {"rating", gappy}};
    EXPECT_THAT(from_columns(ratings), HasSubstr("--missing NA"));
    EXPECT_EQ(from_columns(ratings, {.keep_ratings = true, .missing = "NA"}), "1=1 | 3=3");
  }
}

TEST(Columns, AFloatIsNotAboveItself) {
  const Integers ids{1, 2, 3};
  const Reals ratings{4.3F, 4.4F, 9.9F};
  EXPECT_EQ(
      from_columns(
          {{"user", {ids}}, {"item", {ids}}, {"rating", {.reals = ratings, .were_floats = true}}},
          {.threshold = 4.3, .missing = "9.9"}),
      "2");
}

TEST(Columns, ListsAndTimesMakeEvents) {
  const Integers users{1, 3, 2};
  const Integers offsets{0, 2, 2, 3};
  const Integers items{31, 30, 30};
  const Integers milliseconds{9000, 8500, -500};
  const std::vector<uint8_t> first{1, 0, 0};
  std::vector<NamedColumn> columns{
      {"user", {users}},
      {"items", {.integers = items, .list_offsets = offsets}},
      {"when", {.integers = milliseconds, .list_offsets = offsets, .unit_ns = 1'000'000}}};
  ReadOptions options{.timeline = {.order = true, .times = true}};
  EXPECT_EQ(from_columns(columns, options), "30@8 31@9 | 30@-1");
  columns[2].column.list_offsets = {};
  EXPECT_EQ(from_columns(columns, options), "31@9 30@9 | 30@-1");
  columns[2].column.list_offsets = offsets;
  columns[1].column.is_null = first;
  options.skip_missing_ids = true;
  EXPECT_EQ(from_columns(columns, options), "30@8 | 30@-1");
}

TEST(Columns, MustBeOfOneLength) {
  const Integers two{1, 2};
  const Integers one{1};
  EXPECT_THAT(from_columns({{"user", {two}}, {"item", {one}}}), HasSubstr("wrong length"));
  EXPECT_THAT(from_columns({{"user", {}}, {"item", {}}}), HasSubstr("no interactions"));
}

}  // namespace
}  // namespace ratesynth::input
