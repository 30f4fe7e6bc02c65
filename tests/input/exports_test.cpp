// Tables as databases, Spark, pandas and R write them.

#include "input/reading.hpp"

namespace ratesynth::input {
namespace {

const std::string exported_ratings = "30=4 31=2.5 | 30=5";
constexpr Timeline with_times{.order = true, .times = true};

TEST(Exports, WhatAClientPrintsAroundRowsIsSkipped) {
  for (const char* text : {
           " user | item | rating \n------+------+-----\n 1 | 30 | 4\n 1 | 31 | 2.5\n 2 | 30 | "
           "5\n(3 rows)\n",
           "user,item,rating\n----,----,---\n1,30,4\n1,31,2.5\n2,30,5\n\n(3 row(s) affected)\n",
           "+--+--+\n| user | item | rating |\n+--+--+\n| 1 | 30 | 4 |\n| 1 | 31 | 2.5 |\n| 2 | 30 "
           "| 5 |\n+--+--+\n3 rows in set (0.00 sec)\n",
           "USER ITEM RATING\n---- ---- ------\n1 30 4\n1 31 2.5\n2 30 5\n\n3 rows selected.\n",
           "r.rating,m.movie_id,db.r.user_id\n4,30,1\n2.5,31,1\n5,30,2\n",
           "1\00130\0014\n1\00131\0012.5\n2\00130\0015\n",
           "user,item,rating,features\n1,30,4,.1,.2,.3\n1,31,2.5,0,0,0\n2,30,5,1,2,3\n",
       }) {
    EXPECT_EQ(rated(text), exported_ratings) << text;
  }
  EXPECT_EQ(paired("user item\n---- ----\n1 30\n1 31\n(2 rows)\n"), "30 31");
  EXPECT_EQ(paired("|user|item|\n|:--:|:--:|\n|1|30|\n"), "30");
  EXPECT_THAT(rated("user,item,rating\n1,30,4,5,6\n2,30,4,5,6\n"), HasSubstr("5 fields"));
}

TEST(Exports, ALineIsARowOrNotWhereverItStands) {
  EXPECT_EQ(paired("```csv\nuser;item\na;b\nc;d\n```e;f\n5 rows affected;g\n```\n"),
            "b | d | f | g");
  EXPECT_EQ(paired("user item note\na b x\nc d x\n2 rows selected.\n"), "b | d");
}

TEST(Exports, TruthValuesAreRatings) {
  EXPECT_EQ(rated("user,item,label\n1,30,true\n1,31,False\n2,30,t\n"), "30=1 31=0 | 30=1");
}

TEST(Exports, ABackslashMayEscapeAQuote) {
  EXPECT_EQ(rated(R"(1,"a \"b\", c",4
2,"12\", single",5
3,"C:\",1
4,"d\\\"",2
5,"e\""f",3
)"),
            R"(a "b", c=4 | 12", single=5 | C:\=1 | d\"=2 | e\"f=3)");
}

TEST(Exports, RowNamesFromRAreIgnored) {
  EXPECT_EQ(
      rated("\"user\" \"item\" \"rating\"\n\"1\" \"ann\" \"Blue Sky\" 4\n\"2\" \"bo\" \"Red\" 5\n"),
      "Red=5 | Blue Sky=4");
}

TEST(MissingIds, AreAnErrorOrSkippedAndCounted) {
  for (const char* mark : {"", "\\N", "NULL", "NA", "nan", "None", "<NA>", "-"}) {
    for (const char* row : {"{},31\n", "2,{}\n"}) {
      const std::string text =
          "user,item\n1,30\n" + fmt::format(fmt::runtime(row), mark) + "1,32\n";
      EXPECT_THAT(paired(text), AllOf(HasSubstr(":3: "), HasSubstr("--skip-missing-ids"))) << text;
      const Reading reading = read_text(text, {.skip_missing_ids = true});
      EXPECT_EQ(reading.users, "30 32") << text;
      EXPECT_EQ(reading.summary.count_of(Skipped::missing_id), 1) << text;
    }
  }
  EXPECT_THAT(paired("1 30 NA\n2 31 32\n", {.layout = Layout::adjacency}),
              HasSubstr("--skip-missing-ids"));
}

TEST(MissingIds, AmongWordsAreOnlyCounted) {
  const Reading reading = read_text("user,item\nann,30\nNA,31\n");
  EXPECT_EQ(reading.users, "31 | 30");
  EXPECT_EQ(reading.summary.null_like_ids, 1);
  EXPECT_THAT(paired("user,item\nann,30\n\\N,31\n"), HasSubstr("--skip-missing-ids"));
}

TEST(Positions, OtherThingsAreNotTakenForIds) {
  for (const char* text :
       {"2019-03-04,1,30\n2019-03-05,1,31\n", "20190304,1,30\n20190305,1,31\n",
        "1551657600,1,3\n1551657700,1,4\n1551657800,2,3\n", "0,7,101\n1,7,102\n2,8,101\n",
        "0,7,101,4,978300760\n1,7,102,4,978300760\n", "0,ann,tea,4\n1,ann,jam,5\n"}) {
    EXPECT_THAT(paired(text), HasSubstr("--columns")) << text;
  }
  for (const char* text : {"0,1,2\n196,242,4\n", "0,1\n196,242\n", ",0,1,2\n0,196,242,4\n"}) {
    EXPECT_THAT(paired(text), HasSubstr("--header")) << text;
    EXPECT_EQ(paired(text, {.header = true}), "242") << text;
  }
  EXPECT_EQ(paired("0,1\n0,2\n"), "1 2");
  EXPECT_EQ(paired("0,30,4\n1,31,4\n2,32,4\n"), "30 | 31 | 32");
  EXPECT_EQ(paired("10.1.12.5,30\n10.2.11.6,31\n"), "30 | 31");
}

TEST(Positions, OtherThingsAreNotTakenForRatings) {
  for (const char* text : {"1,30,20190304\n1,31,20190305\n", "1,30,1995\n1,31,2003\n2,30,1995\n",
                           "1,30,2520377,pv,1511544070\n1,31,2520771,buy,1511561733\n"}) {
    EXPECT_THAT(rated(text), AllOf(HasSubstr("not ratings"), HasSubstr("--columns"))) << text;
    EXPECT_THAT(paired(text), testing::StartsWith("30 31")) << text;
  }
  EXPECT_EQ(rated("1,30,1995\n2,30,2003\n"), "30=1995 | 30=2003");
}

TEST(Positions, TheSummaryShowsTheFirstRow) {
  EXPECT_EQ(read_text("B01,A1,5.0,978300760\n").summary.first_file.example,
            "user 'B01', item 'A1', rating '5.0'");
}

TEST(Exports, HalfOfASymmetricMatrixIsRefused) {
  EXPECT_THAT(paired("%%MatrixMarket matrix coordinate real symmetric\n3 3 1\n2 1 4\n"),
              HasSubstr("symmetric"));
}

TEST(Lists, AUsersItemsRatingsAndTimesAreMatchedUp) {
  for (
      const char* text : {
          "user_id,sequence_item_ids,sequence_ratings,sequence_timestamps\n1,\"31,30\",\"2.5,4\","
          "\"9,8\"\n2,30,5,7\n",
          "user,items,ratings,times\n1,\"[31, 30]\",\"[2.5, 4]\",\"[9, "
          "8]\"\n2,[30],[5],[7]\n3,[],[],[]\n",
          "user\titem\trating\ttime\n1\t31 30\t2.5 4\t9 8\n2\t30\t5\t7\n",
          "user|item|rating|time\n1|{31,30}|{2.5,4}|{9,8}\n2|{30}|{5}|{7}\n",
          R"({"user": 1, "items": [31, 30], "ratings": [2.5, 4], "ts": [9, 8]}
              {"user": 2, "items": [30], "ratings": [5], "ts": [7]})",
          R"({"user": 1, "seen": [{"item": 31, "rating": 2.5, "ts": 9}, {"item": 30, "rating": 4, "ts": 8}]}
              {"user": 2, "seen": [{"item": 30, "rating": 5, "ts": 7}]})",
      }) {
    EXPECT_EQ(rated(text, {.timeline = with_times}), "30=4@8 31=2.5@9 | 30=5@7") << text;
  }
  EXPECT_EQ(paired("user,items\n1,\"['Up, up', \"\"It's\"\"]\"\n"), "It's Up, up");
  EXPECT_EQ(paired("user,items,date\n1,tea|jam,1970-01-01 00:01\n", {.timeline = with_times}),
            "tea@60 jam@60");
  EXPECT_THAT(rated("user,items,ratings\n1,30 31 32,4 5\n"), HasSubstr("3 items and 2 ratings"));
  EXPECT_THAT(paired("user,items\n1,[30 ... 32]\n"), HasSubstr("lost"));
}

TEST(Lists, IdsThatOnlyResembleThemStayWhole) {
  EXPECT_EQ(paired("user,movies\n1,Apollo 13\n2,Up\n"), "Apollo 13 | Up");
  EXPECT_EQ(paired("user,item\n1,\"1,234\"\n"), "1,234");
  EXPECT_EQ(paired("user,item\n1,{AB-12}\n"), "{AB-12}");
}

TEST(Adjacency, DoesNotSwallowOtherLayouts) {
  for (const auto& [text, cause] :
       Members{{"user,items,ratings\n1,\"30,31\",\"4,5\"\n", "'ratings' holds no items"},
               {"1,\"30,31\",\"4,5\"\n2,\"30,32\",\"4,5\"\n", "ratings or times too"},
               {"1 30:4 31:5\n2 30:1\n", "'30:4'"},
               {"1,\"[(30, 4), (31, 5)]\"\n", "ratings or times too"},
               {"1 30 4.5 31 2\n", "'4.5'"},
               {"1 30 4 31 2\n2 30 5\n3 32 1\n", "every second entry"},
               {"1 30 4\n1 31 2\n2 30 5\n", "a rating or a time"},
               {"2 30 31\n1 30\n2 31 32\n", "starts with a count"},
               {"1 2 30 31\n2 1 30\n3 2 31 32\n", "a count of the entries follows"},
               {"30:\n1,4\n", "--layout blocks"}}) {
    EXPECT_THAT(paired(text, {.layout = Layout::adjacency}), HasSubstr(cause)) << text;
  }
  EXPECT_EQ(paired("1 film:30 film:31\n", {.layout = Layout::adjacency}), "film:30 film:31");
}

TEST(Blocks, EachItemHeadsItsUsers) {
  const std::string text = "30:\n1,4,1970-01-03\n2,5,1970-01-01\n\n32:\r\n31:\n1,2.5,1970-01-02\n";
  EXPECT_EQ(rated(text, {.layout = Layout::blocks}), exported_ratings);
  const Reading timed = read_text(text, {.layout = Layout::blocks, .timeline = with_times});
  EXPECT_EQ(timed.users, "31@86400 30@172800 | 30@0");
  EXPECT_THAT(timed.summary.first_file.example, HasSubstr("user '1', item '30', rating '4'"));
  EXPECT_EQ(paired("30:\n1\n2\n31:\n1\n", {.layout = Layout::blocks}), "30 31 | 30");
  EXPECT_THAT(paired(text), HasSubstr("--layout blocks"));
  EXPECT_THAT(paired("1,4\n30:\n2,5\n", {.layout = Layout::blocks}), HasSubstr(":1: "));

  std::string long_blocks;
  for (int row = 0; row < 300; ++row) {
    long_blocks +=
        fmt::format("{}{},4\n", row % 100 == 0 ? fmt::format("{}:\n", row) : "", row % 100);
  }
  const test::ScratchFolder folder;
  const Paths file{written(folder / "blocks", long_blocks)};
  EXPECT_EQ(read_on_ranks(3, file, {.layout = Layout::blocks, .grain_bytes = 50}),
            read_on_ranks(1, file, {.layout = Layout::blocks}));
}

TEST(JsonLines, KeysAreMatchedAsAHeaderIs) {
  for (const char* text :
       {"{\"reviewerID\": \"1\", \"asin\": \"30\", \"votes\": [0, 1], \"text\": \"a, "
        "\\\"b\\\"\\n\", \"overall\": 4.0}\r\n\r\n"
        "{\"overall\": 2.5, \"asin\": \"3\\u0031\", \"reviewerID\": \"1\"}\r\n{\"reviewerID\": 2, "
        "\"asin\": 30, \"overall\": \"5\"}",
        "\xef\xbb\xbf{\"user\":{\"id\":1,\"name\":\"A\"},\"item\":{\"id\":30},\"rating\":4}\n"
        "{\"user\":{\"id\":1},\"item\":{\"id\":31},\"rating\":25e-1}\n{\"user\":{\"id\":2},"
        "\"item\":{\"id\":30},\"rating\":5}\n"}) {
    EXPECT_EQ(rated(text), exported_ratings) << text;
  }
  EXPECT_EQ(paired("# export\n{\"user\": 1, \"item\": \"\\\"NaN\", \"price\": NaN}\n"), "\"NaN");
  EXPECT_THAT(paired("Export\n{\"user\": 1, \"item\": 30}\n"), HasSubstr(":1: the JSON"));
  EXPECT_EQ(paired(R"({"a": 1, "b": 18446744073709551617})", {.columns = {"a", "b"}}),
            "18446744073709551617");
}

TEST(JsonLines, FaultsGiveTheirLine) {
  for (const auto& [row, cause] : Members{{R"({"user": 1, "item": 3)", "breaks off"},
                                          {R"({"user": null, "item": 3})", "--skip-missing-ids"},
                                          {R"({"who": 1, "what": 3})", "--skip-missing-ids"},
                                          {R"({"user": 1, "item": ["a"]})", "a list"},
                                          {R"({"user": 1, "item": "\u0000"})", "zero byte"},
                                          {"[1, 3]", "not an object"}}) {
    EXPECT_THAT(paired("{\"user\": 1, \"item\": 30}\n\n" + row + "\n"),
                AllOf(HasSubstr(":3: "), HasSubstr(cause)));
  }
  EXPECT_THAT(paired(R"({"user": [1, 2], "item": [3, 4]})"), HasSubstr("users come as lists"));
}

}  // namespace
}  // namespace ratesynth::input
