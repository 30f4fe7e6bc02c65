#include "input/reading.hpp"

namespace ratesynth::input {
namespace {

constexpr Timeline by_row{.order = true};
constexpr Timeline by_time{.order = true, .times = true};
constexpr Timeline with_repeats{.order = true, .times = true, .repeats = true};

std::string timed(std::string_view text, ReadOptions options = {}) {
  options.timeline = by_time;
  return paired(text, options);
}

/// What a file with one event at `cell` reads as.
std::string time_of(std::string_view cell, const std::string& format = {}) {
  return timed(fmt::format("user\titem\ttime\n1\t30\t{}\n", cell), {.time_format = format});
}

TEST(Times, UsualSpellingsNeedNoFormat) {
  for (const char* cell : {"1553508672",
                           "1553508672.0",
                           "1,553,508,672",
                           "1553508672.75",
                           "1.553508672e9",
                           "1553508672999",
                           "1553508672000123",
                           "1553508672000000001",
                           "2019-03-25T10:11:12",
                           "2019-03-25 10:11:12.999",
                           "2019-03-25T10:11:12Z",
                           "2019-03-25 10:11:12 UTC",
                           "2019-03-25T12:11:12+02:00",
                           "2019-03-25 04:41:12.5 -0530",
                           "2019-03-26 00:11:12+14",
                           "20190325T101112Z",
                           "20190325101112",
                           "20190325101112999",
                           "2019-03-25t10:11:12z",
                           "Mon Mar 25 11:11:12 +0100 2019",
                           "Mon, 25 Mar 2019 10:11:12 GMT",
                           "3/25/2019, 10:11:12\u202fAM",
                           "2019/3/25 10:11:12",
                           "25.03.2019 10:11:12",
                           "3/25/2019 10:11:12 AM",
                           "25 March 2019 10:11:12"}) {
    EXPECT_EQ(time_of(cell), "30@1553508672") << cell;
  }
  for (const char* cell : {"20190325", "2019-03-25", "2019-03-24T24:00", "2019-03-25 00",
                           "Mar 25, 2019", "3/25/2019 12:00 AM", "25/03/2019"}) {
    EXPECT_EQ(time_of(cell), "30@1553472000") << cell;
  }
  EXPECT_EQ(time_of("1969-12-31 23:59:58.5"), "30@-2");
}

TEST(Times, OtherSpellingsTakeAFormat) {
  EXPECT_EQ(time_of("03 25, 2019", "%m %d, %Y"), "30@1553472000");
  EXPECT_EQ(time_of("Mon Mar 25 11:11:12 +0100 2019", "%a %b %d %H:%M:%S %z %Y"), "30@1553508672");
  EXPECT_EQ(time_of("25/03/19 11:11:12.25+01:00", "%d/%m/%y %H:%M:%S.%f%z"), "30@1553508672");
  EXPECT_EQ(time_of("190325", "%y%m%d"), "30@1553472000");
  EXPECT_EQ(time_of("43549.42444444", "spreadsheet"), "30@1553508672");
  EXPECT_THAT(time_of("43549"), HasSubstr("--time-format spreadsheet"));
  EXPECT_EQ(time_of("61000", "milliseconds"), "30@61");
  EXPECT_EQ(time_of("20190325", "seconds"), "30@20190325");
  EXPECT_THAT(time_of("25/03/2019 10:11 CST", "%d/%m/%Y %H:%M %Z"), HasSubstr("cannot read"));
  EXPECT_THAT(time_of("25/03/2019", "dd/MM/yyyy"), HasSubstr("strptime"));
}

TEST(Times, DayAndMonthAreNeverGuessed) {
  EXPECT_THAT(time_of("01/02/2024 10:11"),
              AllOf(HasSubstr(":2: "), HasSubstr("day and month"),
                    HasSubstr("--time-format '%d/%m/%Y %H:%M' or --time-format '%m/%d/%Y %H:%M'")));
  EXPECT_EQ(time_of("02/01/1970", "%d/%m/%Y"), "30@86400");
  EXPECT_EQ(timed("1,30,02/01/1970\n1,31,13/01/1970\n"), "30@86400 31@1036800");
}

TEST(Times, WhatIsNoTimeIsRefusedWithItsLine) {
  for (const char* cell : {"2019-02-29", "2019-03-25 25:00", "2019-03-25 10:11 EST", "9999-12-31",
                           "soon", "1553508672000", "1e30", "25/03/19"}) {
    EXPECT_THAT(timed(fmt::format("user,item,ts\n1,30,5\n1,31,6\n1,32,{}\n", cell)),
                AllOf(HasSubstr(":4: "), HasSubstr("--time-format")))
        << cell;
  }
  EXPECT_THAT(timed("1,30,1553508672000\n1,31,1553508672000\n1,32,1553508672\n"),
              HasSubstr(":3: "));
  EXPECT_THAT(timed("1,30,20190227\n1,31,20190228\n1,32,20190229\n"), HasSubstr(":3: "));
  EXPECT_THAT(time_of("NULL"), HasSubstr("--skip-missing-times"));
}

TEST(Times, SecondsFromTheStartOfALogAreNotDates) {
  EXPECT_EQ(timed("user,item,time\n1,30,20190325\n1,31,0\n1,32,20195555\n"),
            "31@0 30@20190325 32@20195555");
}

TEST(Times, TheColumnIsFoundByNameOrLook) {
  for (const char* text :
       {"timestamp,item,user\n978300760,30,1\n", "1,30,4,978300760\n", "1::30::978300760\n",
        "user,item,reviewTime,unixReviewTime\n1,30,today,978300760\n",
        "user,item,order,when\n1,30,999999999,2000-12-31 22:12:40\n",
        "user,item,clicked_at\n1,30,978300760\n"}) {
    EXPECT_EQ(timed(text), "30@978300760") << text;
    EXPECT_THAT(read_text(text).summary.first_file.unused_times, HasSubstr("column")) << text;
  }
  for (const char* text :
       {"1,30,4\n", "1,30,978300760,978300761\n", "user,item,order\n1,30,978300760\n",
        "user,item,date,time\n1,30,2019-03-25,10:11\n"}) {
    EXPECT_THAT(timed(text), HasSubstr("--time-column")) << text;
  }
  EXPECT_EQ(read_text("1,30,4\n").summary.first_file.unused_times, "");
  EXPECT_EQ(timed("1,30,4\n", {.time_column = "3"}), "30@4");
  EXPECT_EQ(timed("user,item,time,step\n1,30,4,5\n", {.time_column = "Step"}), "30@5");
  EXPECT_THAT(timed("1,30,4\n", {.time_column = "2"}), HasSubstr("--time-column names the column"));
}

TEST(Events, AreSortedByTheirFullTime) {
  EXPECT_EQ(timed("user,item,time\n1,30,7.5\n2,31,9\n1,31,7.25\n1,32,3\n"),
            "32@3 31@7 30@7 | 31@9");
}

TEST(Events, EqualTimesKeepTheOrderOfTheFiles) {
  std::array<std::string, 3> texts;
  std::string expected;
  for (int event = 0; event < 90; ++event) {
    texts[event / 30] += fmt::format("1,{},978300760\n", event * 37 % 90);
    expected += fmt::format(" {}@978300760", event * 37 % 90);
  }
  const test::ScratchFolder folder;
  // Ranks take turns at the blocks of a compressed file.
  const Paths files{
      written(folder / "c", texts[0]),
      packed(folder / "b", ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP, {{"b", texts[1]}}),
      written(folder / "a", texts[2])};
  EXPECT_EQ(read_files(files, {.timeline = by_time}).users, expected.substr(1));
  EXPECT_THAT(expected, HasSubstr(read_files({files[1]}, {.timeline = by_time}).users));
}

TEST(Events, TimesGiveTheOrderEvenIfTheyAreNotKept) {
  const std::string text = "user,item,time\n1,32,9\n2,30,1\n1,30,8\n1,31,6\n1,32,7\n";
  EXPECT_EQ(paired(text, {.timeline = by_row}), "31 32 30 | 30");
  EXPECT_EQ(paired(text, {.timeline = {.order = true, .repeats = true}}), "31 32 30 32 | 30");
  EXPECT_EQ(paired(text, {.timeline = by_row, .time_column = "none"}), "32 30 31 | 30");
  EXPECT_EQ(paired("user,item,step\n1,31,2\n1,32,1\n", {.timeline = by_row, .time_column = "step"}),
            "32 31");
  EXPECT_EQ(paired("30:\n1,2019-03-05\n31:\n1,2019-03-04\n",
                   {.layout = Layout::blocks, .timeline = by_row}),
            "31 30");

  const test::ScratchFolder folder;
  const Paths files{written(folder / "a", text), written(folder / "b", "user,item\n1,33\n")};
  EXPECT_THAT(read_files(files, {.timeline = by_row}).users, HasSubstr("b: no times"));
  SingleRank rank;
  Log silent;
  EXPECT_TRUE(read_ratings(rank, {files[0]}, {.timeline = by_row}, silent)
                  .reference.events.times()
                  .empty());
}

TEST(Events, WithoutTimesTheOrderIsThatOfTheRows) {
  EXPECT_EQ(paired("user,item\n1,32\n2,30\n1,30\n1,32\n", {.timeline = by_row}), "32 30 | 30");
  EXPECT_EQ(paired("1 32 30 32\n2 30\n1 31\n",
                   {.layout = Layout::adjacency, .timeline = {.order = true, .repeats = true}}),
            "32 30 32 31 | 30");
}

TEST(Events, TheThresholdComesBeforeRepeats) {
  const std::string text =
      "user,item,rating,time\n1,30,5,3\n1,30,4,2\n1,30,1,1\n1,29,1,4\n2,31,2,5\n";
  const Reading first =
      read_text(text, {.threshold = 3, .keep_ratings = true, .timeline = by_time});
  EXPECT_EQ(first.users, "30=4@2");
  const Reading all =
      read_text(text, {.threshold = 3, .keep_ratings = true, .timeline = with_repeats});
  EXPECT_EQ(all.users, "30=4@2 30=5@3");
  const ReadSummary& summary = all.summary;
  EXPECT_EQ(std::tie(summary.rows, summary.repeats, summary.dropped_pairs, summary.dropped_users,
                     summary.dropped_items, summary.events, summary.earliest, summary.latest),
            std::tuple(5, 2, 2, 1, 2, 2, 2, 3));
}

TEST(Events, OptionsThatCannotApplyAreRefused) {
  EXPECT_THAT(paired("30:\n1,4\n", {.layout = Layout::blocks, .timeline = by_row}),
              HasSubstr("--keep-order needs times"));
  EXPECT_THAT(paired("1,30\n", {.time_column = "3"}), HasSubstr("needs --keep-times"));
  EXPECT_THAT(
      paired("1 30\n", {.layout = Layout::adjacency, .timeline = by_row, .time_column = "2"}),
      HasSubstr("no times for --time-column"));
  EXPECT_THAT(timed("1 30\n", {.layout = Layout::adjacency}), HasSubstr("--keep-order"));
  EXPECT_THAT(paired("1,3\n", {.layout = Layout::matrix, .timeline = by_row}),
              HasSubstr("no order"));
}

}  // namespace
}  // namespace ratesynth::input
