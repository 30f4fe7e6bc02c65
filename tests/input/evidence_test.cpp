// A role is filled on evidence, and no row is lost in silence.

#include "input/reading.hpp"

namespace ratesynth::input {
namespace {

constexpr Timeline kept_times{.order = true, .times = true};

TEST(Rivals, AreShownWithTheirEvidenceAndTheFlagToPaste) {
  const std::string text = "user_id,asin,parent_asin,rating\n1,V1,P1,4\n1,V2,P1,5\n2,V3,P2,3\n";
  EXPECT_THAT(paired(text),
              AllOf(HasSubstr("'asin' has 3 distinct values in the first 3 rows, such as 'V1': "
                              "--columns user_id,asin,rating"),
                    HasSubstr("'parent_asin' has 2 distinct values in the first 3 rows, such as "
                              "'P1': --columns user_id,parent_asin,rating")));
  EXPECT_EQ(paired(text, {.columns = {"user_id", "parent_asin", "rating"}}), "P1 | P2");
  EXPECT_THAT(paired("user,Track Name,Artist Id\n1,Up,7\n"), HasSubstr("--columns user,2"));
}

TEST(Rivals, StopTheReading) {
  for (const char* header : {"user_pseudo_id,session_id,item_id", "user,session_id,item_id",
                             "username,session_id,item_id", "reviews.username,name,reviews.title",
                             "user,artist_id,track", "user,items,product_id"}) {
    EXPECT_THAT(paired(fmt::format("{}\n1,2,3\n", header)), HasSubstr("distinct value")) << header;
  }
}

TEST(Rivals, GiveWayToAClearCandidate) {
  for (const char* header :
       {"user_id,item_id,session_id,artist_id", "reviewerID,asin,reviewerName,title",
        "user,movie_id,movie_name,other", "user,title,rating,clicked_at"}) {
    EXPECT_EQ(paired(fmt::format("{}\n1,30,4,5\n1,31,5,6\n", header)), "30 31") << header;
  }
}

TEST(Rivals, AHistoryIsOneUnlessItRepeatsTheRows) {
  EXPECT_EQ(paired("user,asin,history\n1,B1,\n1,B2,B1\n2,B1,\n1,B3,B1 B2\n"), "B1 B2 B3 | B1");
  EXPECT_THAT(paired("user,item_id_list,item_id\n1,30 31,32\n2,30 32,33\n"),
              HasSubstr("--columns user,item_id_list"));
}

TEST(Rivals, ADateGivesWayToTheSameTimeInFull) {
  EXPECT_EQ(paired("user,item,date,time_ms,play_time_ms\n1,30,20190325,1553508672007,9\n",
                   {.timeline = kept_times}),
            "30@1553508672");
  EXPECT_EQ(
      paired("user,item,date,signup_time\n1,30,20190325,1453508672\n", {.timeline = kept_times}),
      "30@1553472000");
}

TEST(Rivals, ATimeForEachUserIsNotThatOfTheEvents) {
  std::string text = "user,item,signup_date\n";
  for (int row = 0; row < 8; ++row) text += fmt::format("{0},{1},2019-03-1{0}\n", row % 2, row);
  EXPECT_THAT(paired(text, {.timeline = {.order = true}}), HasSubstr("--time-column signup_date"));
}

TEST(CellsThatAreNotIds, AreUnpackedOrRefused) {
  for (const char* lists : {"WrappedArray(N1, N2, N3)\n2\tWrappedArray(N1)", "N1 N2 N3\n2\tN1",
                            "c(\"N1\", \"N2\", \"N3\")\n2\tc(\"N1\")"})
    EXPECT_EQ(paired(fmt::format("user\titem\n1\t{}\n", lists)), "N1 N2 N3 | N1") << lists;
  EXPECT_EQ(paired("user,item\n1,AB1 2CD\n2,E1 3FG\n"), "AB1 2CD | E1 3FG");
  for (const char* cell : {R"([{"sku": "a"}, {"sku": "b"}])", "{'sku': 'a'}"})
    EXPECT_THAT(paired(fmt::format("user\titem\n1\t{}\n", cell)), HasSubstr("objects")) << cell;
  EXPECT_THAT(paired("user,item\n1,30\n1,(not set)\n"), HasSubstr("--skip-missing-ids"));
}

TEST(CellsThatAreNotIds, AWholeNumberIsOneIdHoweverItIsPrinted) {
  EXPECT_EQ(paired("user,item\n5,30\n5.0,31.00\n6,31\n"), "30 31 | 31");
  EXPECT_EQ(paired("user;item\n1;1\n1;1.000\n1;1.10\n"), "1 1.10 1.000");
}

TEST(TimeUnits, ThatCouldBeUnixTimesAreAskedFor) {
  for (const auto& [cell, format, seconds] : std::vector<std::tuple<std::string, std::string, int>>{
           {"17980", "days", 1553472000},
           {"190325101112", "%y%m%d%H%M%S", 1553508672},
           {"636891054720000000", "ticks", 1553508672}}) {
    const std::string text = "user,item,day\n1,30," + cell;
    EXPECT_THAT(paired(text, {.timeline = kept_times}),
                AllOf(HasSubstr("--time-format"), HasSubstr(format)));
    EXPECT_EQ(paired(text, {.timeline = kept_times, .time_format = format}),
              fmt::format("30@{}", seconds));
    EXPECT_EQ(paired(text, {.timeline = {.order = true}}), "30");
  }
}

TEST(SkippedLines, AreCountedWithTheirReason) {
  const Reading reading = read_text(
      "Export\nitem,user,rating,time\n# 1 Hits,1,4,5\n\n% Arabica,1,4,6\n# a note\n# "
      "x,y,z,w\nitem,user,rating,time\n"
      "Up,,4,7\nUp,2,,7\nUp,2,4,\n(5 rows)\n",
      {.timeline = kept_times,
       .missing = "NA",
       .skip_missing_ids = true,
       .skip_missing_times = true});
  EXPECT_EQ(reading.users, "# 1 Hits@5 % Arabica@6");
  EXPECT_THAT(reading.summary.skipped, testing::ElementsAre(1, 1, 1, 0, 1, 2, 2, 1));
  EXPECT_EQ(
      read_text("1 30\n2\n", {.layout = Layout::adjacency}).summary.count_of(Skipped::empty_list),
      1);
}

TEST(JsonAsItIsWritten, AnOmittedNullShiftsNothing) {
  EXPECT_EQ(rated(R"({"user": 1, "seen": [{"item": 30}, {"item": 31, "rating": 2}, {"item": 32}]}
                     {"user": 2, "seen": [{"item": 30}]})",
                  {.missing = "NA"}),
            "31=2");
}

TEST(JsonAsItIsWritten, ALateKeyCanBeNamed) {
  std::string text;
  for (int row = 0; row < 301; ++row) text += "{\"user\": 1}\n";
  text += R"({"user": 1, "item": 31, "stars": 4})";
  const test::ScratchFolder folder;
  const ReadOptions options{
      .keep_ratings = true, .columns = {"user", "item", "stars"}, .skip_missing_ids = true};
  EXPECT_EQ(read_on_ranks(1, {written(folder / "late", text)}, options).users, "31=4");
}

TEST(JsonAsItIsWritten, PythonsExtrasStopNothing) {
  EXPECT_EQ(
      paired(
          R"({"user": 1, "item": "\ud83d\ude00", "text": "cut \ud83d", "a": Infinity, "b": [-Infinity]})"),
      "\xf0\x9f\x98\x80");
}

class Partitions : public testing::Test {
 protected:
  std::string read(const Members& parts, const ReadOptions& options = {}) const {
    std::filesystem::remove_all(table);
    for (const auto& [name, text] : parts) {
      std::filesystem::create_directories((table / name).parent_path());
      written(table / name, text);
    }
    return read_files({table}, options).users;
  }

  const test::ScratchFolder folder;
  const std::filesystem::path table = folder / "table";
};

TEST_F(Partitions, AreColumns) {
  EXPECT_EQ(read({{"date=1970-01-02 00%3A01/part-0", "user,item,signup_date\n1,30,2019-03-25\n"}},
                 {.timeline = kept_times}),
            "30@86460");
  for (const std::string header : {"user,item,views\n", ""}) {
    EXPECT_EQ(
        read({{"rating=5/part-0", header + "1,30,1\n"}, {"rating=2/part-0", header + "1,31,9\n"}},
             {.threshold = 3, .keep_ratings = true}),
        "30=5");
  }
  EXPECT_EQ(read({{"user_id=7/part-0", "item,rating\n30,4\n31,4\n"}}), "30 31");
  EXPECT_THAT(read({{"user_id=7/part-0", "30,4\n"}}), HasSubstr("lack its column 'user_id'"));
  EXPECT_EQ(read({{"user_id=7/part-0", "30,4\n31,4\n"}}, {.columns = {"user_id", "1"}}), "30 31");
  EXPECT_THAT(read({{"user_id=__HIVE_DEFAULT_PARTITION__/part-0", "item,rating\n30,4\n"}}),
              HasSubstr("--skip-missing-ids"));
}

TEST_F(Partitions, AreFoundAsHiveAndMerlinLeaveThem) {
  EXPECT_EQ(read({{"schema.pbtxt", "feature {}"},
                  {"app=ios/_dt=1/000000_0", "user,movie\n1,30\n"},
                  {"app=ios/_dt=1/000000_0_copy_1", "user,movie\n1,31\n"}}),
            "30 31");
}

TEST_F(Partitions, AreEnteredThroughLinksButOnlyOnce) {
  read({{"day=1/part-0", "1,30\n"}});
  std::filesystem::create_directory(folder / "elsewhere");
  written(folder / "elsewhere/part-0", "1,31\n");
  std::filesystem::create_directory_symlink(folder / "elsewhere", table / "day=2");
  EXPECT_EQ(read_files({table}).users, "30 31");
  std::filesystem::create_directory_symlink(table / "day=2", table / "latest");
  EXPECT_THAT(read_files({table}).users, HasSubstr("count twice"));
}

TEST(EndlessInput, StopsAtTheLineLimit) {
  EXPECT_THAT(read_on_ranks(1, {"/dev/zero"}, {}).users, HasSubstr("16,000,000"));
}

TEST(IdLists, AreReadAsTheItemsOfALogAre) {
  const test::ScratchFolder folder;
  SingleRank rank;
  for (const auto& [text, ids] : Members{{"31\n30\n31.0\n", "30|31|"},
                                         {"Toy Story\nBig Fish\nUp\n", "Up|Big Fish|Toy Story|"},
                                         {"item\nB2\nB1\n", "B1|B2|"},
                                         {"title,movieId\nUp,30\n", "30|"},
                                         {"title,id\nUp,B1\n", "B1|"},
                                         {"30::Up::Drama\n31::It::Horror\n", "30|31|"}}) {
    const Vocabulary read = read_ids(rank, written(folder / "ids", text));
    std::string joined;
    for (int64_t at = 0; at < read.size(); ++at) joined += fmt::format("{}|", read[at]);
    EXPECT_EQ(joined, ids);
  }
}

}  // namespace
}  // namespace ratesynth::input
