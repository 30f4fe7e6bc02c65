#include <sys/stat.h>

#include <thread>

#include <sstream>
#include "input/reading.hpp"

namespace ratesynth::input {
namespace {

using namespace std::string_literals;

class Sources : public testing::Test {
 protected:
  std::filesystem::path compressed(int filter, const std::string& text) const {
    return packed(folder / "packed", ARCHIVE_FORMAT_RAW, filter, {{"data", text}});
  }
  std::filesystem::path zipped(const Members& members) const {
    return packed(folder / "all.zip", ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, members);
  }

  const test::ScratchFolder folder;
  const std::string table = "user,item\n1,30\n2,\"a\nb\"\n1,31\n";
  const std::string its_users = "30 31 | a\nb";
};

TEST_F(Sources, CompressedFilesReadAsPlainOnes) {
  for (const int filter :
       {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD}) {
    EXPECT_EQ(read_files({compressed(filter, table)}).users, its_users) << filter;
    EXPECT_THAT(read_files({compressed(filter, table + "3\n")}).users, HasSubstr("packed:6: "));

    const auto file = compressed(filter, table);
    std::filesystem::resize_file(file, std::filesystem::file_size(file) - 6);
    EXPECT_THAT(read_files({file}).users, HasSubstr("packed: cannot unpack")) << filter;
  }
}

TEST_F(Sources, AWrongGzipChecksumIsNoticed) {
  const auto file = compressed(ARCHIVE_FILTER_GZIP, table);
  std::fstream(file).seekp(-8, std::ios::end) << "oops";
  EXPECT_THAT(read_files({file}).users, HasSubstr("damaged"));
}

TEST_F(Sources, AWrongChecksumIsNoticedAroundATarFileAndInAPipe) {
  const auto damaged = [](const std::filesystem::path& file) {
    std::fstream(file).seekp(-8, std::ios::end) << "oops";
    return file;
  };
  const auto tar = damaged(
      packed(folder / "all.tgz", ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP, {{"a", table}}));
  EXPECT_THAT(read_files({tar}).users, HasSubstr("damaged"));

  std::ostringstream bytes;
  bytes << std::ifstream(damaged(compressed(ARCHIVE_FILTER_GZIP, table))).rdbuf();
  const auto pipe = folder / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const std::jthread writer([&] { written(pipe, bytes.str()); });
  EXPECT_THAT(read_on_ranks(1, {pipe}, {}).users, HasSubstr("damaged"));
}

TEST_F(Sources, AFolderOfPartsIsOneTable) {
  const auto parts = folder / "parts";
  std::filesystem::create_directories(parts / "day=2");
  std::filesystem::create_directories(parts / "_temporary");
  for (const auto& [name, text] : Members{{"_SUCCESS", "{}"},
                                          {".part-9-ab.csv.crc", "crc"},
                                          {"_temporary/part-0-ab.csv", "7,7\n"},
                                          {"part-1-ab.csv", ""},
                                          {"part-2-ab.csv", "\n\n\n\n\n\n\n\n\n\n\n\n"},
                                          {"part-9-3f.csv", "1,31\n"},
                                          {"part-10-ab.csv", "1,30\n"}}) {
    written(parts / name, text);
  }
  const Reading flat = read_files({parts}, {.timeline = {.order = true}});
  EXPECT_EQ(flat.users, "31 30");
  EXPECT_THAT(flat.summary.first_file.form, HasSubstr("part-9-3f.csv"));
  written(parts / "day=2/part-0-ab.csv", "2,32\n");
  EXPECT_EQ(read_files({parts}).users, "30 31 | 32");
  written(parts / "movies.csv", "30,Up\n");
  EXPECT_THAT(read_files({parts}).users, HasSubstr("name the ratings files"));
}

TEST_F(Sources, AnArchivesMemberIsFoundOrNamed) {
  EXPECT_EQ(read_files({zipped({{"__MACOSX/._a.csv", "x"}, {"a.csv", table}})}).users, its_users);
  const Members movielens{{"ml/README", "Hello"}, {"ml/ratings.dat", table}, {"ml/b.csv", "1,9\n"}};
  EXPECT_EQ(read_files({zipped(movielens)}).users, its_users);
  EXPECT_EQ(read_files({zipped(movielens)}, {.member = "b.csv"}).users, "9");
  EXPECT_EQ(read_files({packed(folder / "all.tgz", ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP,
                               movielens)},
                       {.member = "ml/b.csv"})
                .users,
            "9");
  EXPECT_THAT(read_files({zipped(movielens)}, {.member = "c.csv"}).users, HasSubstr("'ml/b.csv'"));
  EXPECT_THAT(read_files({zipped({{"a.csv", table}, {"b.csv", table}})}).users,
              HasSubstr("--member among 'a.csv', 'b.csv'"));
}

TEST_F(Sources, SeveralFilesAreOneReference) {
  const Paths files{written(folder / "a.csv", "item,user\n32,2\n"),
                    compressed(ARCHIVE_FILTER_GZIP, table),
                    written(folder / "b.csv", "user,item\n")};
  EXPECT_EQ(read_files(files).users, "30 31 | 32 a\nb");
  EXPECT_THAT(read_files({files[1], written(folder / "c.csv", "1,30\n1,31\n1\n")}).users,
              HasSubstr("c.csv:3: "));
  EXPECT_THAT(read_files({files[0], written(folder / "d.csv", "33,2\n")}).users,
              HasSubstr("d.csv: no header"));
}

TEST_F(Sources, RanksThatSeeOtherFilesUnderOneNameStop) {
  std::string rows;
  for (int row = 0; row < 30'000; ++row) rows += fmt::format("{},30\n", row);
  std::string edited = rows;
  edited[edited.find("15000,30") + 7] = '1';
  // Rank 1 is on rank 0's node, and rank 2 on another.
  for (const int odd_rank : {1, 2}) {
    const auto error_with = [&](const Members& odd_parts) {
      const test::ScratchFolder usual;
      const test::ScratchFolder odd;
      written(usual / "part-0", rows);
      for (const auto& [name, text] : odd_parts) written(odd / name, text);
      return test::result_on_ranks(3, [&](Collective& ranks) -> std::string {
        Log silent;
        try {
          read_ratings(ranks, {(ranks.rank() == odd_rank ? odd : usual) / "."}, {}, silent);
        } catch (const Error& error) {
          return error.what();
        }
        return "none";
      });
    };
    const auto names_rank = HasSubstr("where rank 0 sees ");
    EXPECT_EQ(error_with({{"part-0", rows}}), "none");
    EXPECT_THAT(error_with({{"part-0", "1,30\n"}}), AllOf(names_rank, HasSubstr("of 5 bytes")));
    EXPECT_THAT(error_with({{"part-0", edited}}), AllOf(names_rank, HasSubstr("'part-0'")));
    EXPECT_THAT(error_with({{"part-0", rows}, {"part-1", rows}}),
                AllOf(names_rank, HasSubstr("part-1: ")));
    EXPECT_THAT(error_with({}), HasSubstr("holds no ratings"));
  }
}

TEST_F(Sources, APipeIsReadOnce) {
  const auto pipe = folder / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const std::jthread writer([&] { written(pipe, table); });
  EXPECT_EQ(read_on_ranks(3, {written(folder / "a.csv", "3,33\n"), pipe}, {.grain_bytes = 1}).users,
            its_users + " | 33");
}

TEST_F(Sources, EncodingsAreConverted) {
  EXPECT_EQ(paired("1,\xe9t\xe9\n", {.encoding = "latin1"}), "\xc3\xa9t\xc3\xa9");
  std::string wide = "\xff\xfe";
  for (const char letter : table) wide += {letter, '\0'};
  EXPECT_EQ(paired(wide, {.encoding = "utf-16"}), its_users);
  EXPECT_THAT(paired(wide), AllOf(HasSubstr(":1: "), HasSubstr("--encoding")));
  EXPECT_THAT(paired(wide.substr(2)), HasSubstr("--encoding utf-16le"));
  EXPECT_THAT(paired(wide + "1", {.encoding = "utf-16"}), HasSubstr(":6: bytes that are not"));
  EXPECT_THAT(paired(table, {.encoding = "klingon"}), HasSubstr("unknown encoding"));
}

TEST_F(Sources, WhatIsNotATableIsNamed) {
  EXPECT_THAT(read_files({folder / "absent.csv"}).users, HasSubstr("absent.csv: cannot read"));
  EXPECT_THAT(read_files({folder / "."}).users, HasSubstr("folder"));
  EXPECT_THAT(paired(""), HasSubstr("empty"));
  EXPECT_THAT(paired("\n \n"), HasSubstr("empty"));
  EXPECT_THAT(paired("user,item,rating\n"), HasSubstr("no interactions"));
  EXPECT_THAT(paired("PAR1\x15\x04\0"s), HasSubstr("Parquet"));
  EXPECT_THAT(paired("\x89HDF\r\n"), HasSubstr("HDF5"));
  for (const char* array : {"[{\"user\": 1}]", "[\n  {\"user\": 1}\n]", "[1,30]\n[2,31]\n"}) {
    EXPECT_THAT(paired(array), HasSubstr("JSON")) << array;
  }
  EXPECT_THAT(read_files({zipped({{"xl/workbook.xml", "<x/>"}})}).users, HasSubstr("as CSV"));
}

TEST_F(Sources, RanksGetEqualNumbersOfRows) {
  // Later users have more rows, and every user's rows are spread over the file.
  std::string text;
  for (int item = 0; item < 200; ++item) {
    for (int user = item; user < 200; ++user) text += fmt::format("{},{}\n", user, item);
  }
  const auto file = written(folder / "skewed.csv", text);
  test::on_ranks(4, [&](Collective& ranks) {
    Log silent;
    const Reference mine = read_ratings(ranks, {file}, {.grain_bytes = 100}, silent).reference;
    EXPECT_EQ(mine.total_interactions, 20100);
    EXPECT_NEAR(mine.rows.size(), 5025, 500);
    EXPECT_EQ(mine.rows.degree(0), mine.first_user + 1);
  });
}

}  // namespace
}  // namespace ratesynth::input
