// Kept columns, and tables of attributes.
#include <fmt/ranges.h>

#include "input/reading.hpp"

namespace ratesynth::input::kept_test {
namespace {

/// "type category: view,buy; price number: 1.5,nan"
std::string spelled(Collective& ranks, std::span<const ColumnSpec> specs, const Columns& columns) {
  std::vector<std::string> all;
  for (const ColumnSpec& spec : specs) {
    std::string cells;
    const auto spell = [&](auto values) {
      for (const auto value : values) {
        cells += !spec.has_labels() ? fmt::to_string(value)
                 : value < 0        ? "?"
                                    : spec.labels[static_cast<size_t>(value)];
        cells += ',';
      }
    };
    std::visit(spell, columns.view(spec));
    const auto text = gather_all(ranks, cells).values;
    all.push_back(fmt::format("{} {}: {}", spec.name, kind_names[static_cast<size_t>(spec.kind)],
                              std::string(text.begin(), text.end() - 1)));
  }
  return fmt::to_string(fmt::join(all, "; "));
}

/// The same on 1 and on 3 ranks.
std::string read_kept(std::string_view log, ReadOptions options, std::string_view table = {},
                      Subject subject = Subject::user_table) {
  const test::ScratchFolder folder;
  const Paths files{written(folder / "log", log), written(folder / "table", table)};
  const auto read = [&](Collective& ranks) -> std::string {
    try {
      Log silent;
      ReadResult result = read_ratings(ranks, {files[0]}, options, silent);
      const Reference& reference = result.reference;
      if (table.empty()) return spelled(ranks, reference.schema.columns, reference.events.columns);
      read_attributes(ranks, {files[1]}, subject, options, result, silent);
      SingleRank alone;
      return spelled(ranks, reference.schema.user_columns, reference.user_attributes) +
             spelled(alone, reference.schema.item_columns, reference.item_attributes);
    } catch (const Error& error) {
      return spell_options(error.what(), as_flag);
    }
  };
  std::string alone = test::result_on_ranks(1, read);
  options.grain_bytes = 3;
  EXPECT_EQ(test::result_on_ranks(3, read), alone);
  return alone;
}

std::string kept(std::string_view log, const std::vector<KeptColumn>& columns) {
  return read_kept(log, {.timeline = {.order = true, .repeats = true}, .keep_columns = columns});
}
std::string users(std::string_view table) {
  return read_kept("kunde_id,item\n1,a\n2,b\n3,a\n", {.columns = {"kunde_id", "item"}}, table);
}
std::string items(std::string_view table) {
  return read_kept("user,movieId\na,1\nb,2\n", {}, table, Subject::item_table);
}

TEST(KeptColumns, FollowTheirEventsAndTakeTheirKindFromAllCells) {
  EXPECT_EQ(kept("user,item,ts,type,price,quantity,shelf\n2,a,1600000002,buy,NULL,2,7\n1,a,"
                 "1600000009,\"to, cart\",1.50,1,007\n"
                 "1,b,1600000001,,$3,1,7\n",
                 {{"TYPE"}, {"price"}, {"quantity"}, {"shelf"}}),
            "type category: ?,to, cart,buy; price number: 3,1.5,nan; quantity whole: 1,1,2; shelf "
            "category: 7,007,7");
  EXPECT_EQ(kept("user,item,n\n1,a,5\n2,a,6\n", {{"3", Kind::category}}), "n category: 5,6");
  EXPECT_EQ(kept("1,a,view\n2,a,buy\n", {{"3"}}), "column_3 category: view,buy");
}

TEST(KeptColumns, ComeFromJsonAndFromLists) {
  EXPECT_EQ(kept(R"({"user":1,"item":"a","price":2.5})"
                 "\n"
                 R"({"user":2,"item":"a"})",
                 {{"price"}}),
            "price number: 2.5,nan");
  EXPECT_EQ(kept("user,items,types,shop\n1,4|5,view|buy,high street two\n", {{"types"}, {"shop"}}),
            "types category: view,buy; shop category: high street two,high street two");
}

TEST(KeptColumns, SettleTheirDecimalMarkOrAsk) {
  EXPECT_EQ(kept("user;item;price\n1;a;1.234\n2;a;2,5\n", {{"price"}}), "price number: 1234,2.5");
  EXPECT_THAT(kept("user;item;price\n1;a;1.234\n2;a;25\n", {{"price"}}),
              HasSubstr("--decimal comma"));
}

TEST(KeptColumns, AreRefusedByName) {
  const std::string_view log = "user,item,rating,price\n1,a,4,free\n";
  EXPECT_THAT(kept(log, {{"cost"}}), HasSubstr("--keep-columns names 'cost'"));
  EXPECT_THAT(kept(log, {{"rating"}}), HasSubstr("--keep-ratings does"));
  EXPECT_THAT(kept(log, {{"price"}, {"4"}}), HasSubstr("two of the columns"));
  EXPECT_THAT(kept(log, {{"price", Kind::number}}), HasSubstr("'free' among the numbers"));
  EXPECT_THAT(kept(log, {{"user"}}), HasSubstr("holds the users"));
}

TEST(Attributes, JoinTheLogWithGapsAndSpareRows) {
  EXPECT_EQ(users("country,kunde_id,age\nNA,3,\nPT,9,50\nFI,1,31\n"),
            "country category: FI,?,NA; age number: 31,nan,nan");
  EXPECT_EQ(users(",age\n1,5\n2,6\n3,7\n"), "age whole: 5,6,7");
  EXPECT_EQ(read_kept("1,a,5\n2,a,1\n3,a,5\n", {.threshold = 3}, "id,age\n1,5\n2,6\n3,7\n"),
            "age whole: 5,7");
}

TEST(Attributes, ComeFromRecBoleAndMovieLens) {
  EXPECT_EQ(items("item_id:token\tmovie_title:token_seq\tclass:token_seq\tbrand:token\n1\tUp "
                  "Hill\tDrama War\t4\n2\tDown\tWar\t5\n"),
            "movie_title category: Up Hill,Down; class set: Drama|War,War; brand category: 4,5");
  EXPECT_EQ(items("1::Hill, The (1999)::Drama|War\n2::Down (2000)::War\n"),
            "title category: Hill, The (1999),Down (2000); genres set: Drama|War,War");
  EXPECT_EQ(users("1::F::25::10::48000\n2::M::35::7::01000\n3::M::18::7::55000-1234\n"),
            "gender category: F,M,M; age whole: 25,35,18; occupation category: 10,7,7; zip_code "
            "category: 48000,01000,55000-1234");
  EXPECT_EQ(items(R"({"id":1,"studio_id":2,"tags":["a b","c"]})"
                  "\n"
                  R"({"id":2,"studio_id":2,"tags":[]})"),
            "studio_id category: 2,2; tags set: a b|c,?");
}

TEST(Attributes, OfUsersStayNumbersBesideAStrayWord) {
  std::string table = "id,age\n1,unknown\n";
  for (int user = 2; user < 20; ++user) table += fmt::format("{},{}\n", user, 20 + user);
  EXPECT_EQ(users(table), "age number: nan,22,23");
  EXPECT_EQ(items(table), "age category: unknown,22");
}

TEST(Attributes, NeedDistinctIdsThatMatch) {
  EXPECT_THAT(users("id,age\n1,5\n8,6\n8,6\n"), HasSubstr("the id '8' is repeated"));
  EXPECT_THAT(users("id,age\n7,5\n8,6\n"), HasSubstr("none of these ids matches"));
  EXPECT_THAT(users("id\n1\n2\n"), HasSubstr("no column beside its ids"));
}

}  // namespace
}  // namespace ratesynth::input::kept_test
