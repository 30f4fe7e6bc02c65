// Writes random tables in random dialects and reads them back.

#include <fmt/ranges.h>
#include <rapidcheck.h>

#include <map>

#include "input/reading.hpp"

namespace ratesynth::input {
namespace {

/// Unlike RapidCheck's own ranges, this does not shrink towards small cases as a run begins.
int drawn_below(int bound) { return *rc::gen::resize(100, rc::gen::inRange(0, bound)); }

template <class T>
T drawn_from(const std::vector<T>& choices) {
  return choices[drawn_below(static_cast<int>(choices.size()))];
}

struct WrittenDialect {
  std::string separator = drawn_from<std::string>({"\t", ",", ";", "|", "::", " "});
  /// Empty for a mixture.
  std::string line_end = drawn_from<std::string>({"\n", "\r\n", "\r", ""});
  bool quotes_all = drawn_below(4) == 0;
  bool pads = drawn_below(4) == 0;
  bool has_header = drawn_below(2) == 0;
  /// Positions in user, item, rating, time. Only a header allows another order.
  std::vector<int> order = has_header ? drawn_from<std::vector<int>>({{0, 1, 2}, {2, 3, 1, 0}})
                                      : drawn_from<std::vector<int>>({{0, 1, 2}, {0, 1, 2, 3}});

  std::string end() const {
    return line_end.empty() ? drawn_from<std::string>({"\n", "\r\n"}) : line_end;
  }

  std::string row(const std::vector<std::string>& cells) const {
    std::vector<std::string> fields;
    for (const int column : order) {
      std::string field;
      for (const char letter : cells[column]) field.append(letter == '"' ? 2 : 1, letter);
      const bool is_quoted = quotes_all || field.find_first_of(separator + "\"\r\n") != field.npos;
      fields.push_back(fmt::format("{0}{1}{2}{1}{0}", pads && drawn_below(2) == 0 ? " " : "",
                                   is_quoted ? "\"" : "", field));
    }
    return fmt::format("{}{}", fmt::join(fields, separator), end());
  }

  std::string id() const {
    if (drawn_below(3) > 0) return std::to_string(drawn_below(12));
    // The last one holds what looks like a whole row.
    const std::string rows_inside =
        separator == "," || separator == ";" ? fmt::format("x\n1{0}2{0}3\ny", separator) : "x\ny";
    return drawn_from<std::string>({"007", "N1", "12345678", "98765432109876543210", "caf\xc3\xa9",
                                    "a b", "\"", "say \"hi\"", "p\r\nq",
                                    fmt::format("a{}b", separator), rows_inside});
  }
};

struct IdOrder {
  bool operator()(const std::string& a, const std::string& b) const { return id_before(a, b); }
};
using Table = std::map<std::string, std::map<std::string, double, IdOrder>, IdOrder>;

std::string expected_users(const Table& table, double threshold) {
  std::vector<std::string> users;
  for (const auto& [user, ratings] : table) {
    std::vector<std::string> kept;
    for (const auto& [item, rating] : ratings) {
      if (rating > threshold) kept.push_back(fmt::format("{}={}", item, rating));
    }
    if (!kept.empty()) users.push_back(fmt::to_string(fmt::join(kept, " ")));
  }
  return fmt::to_string(fmt::join(users, " | "));
}

void write_and_read_back() {
  const WrittenDialect dialect;
  std::string text = drawn_from<std::string>({"", "\xef\xbb\xbf"});
  text += drawn_from<std::string>({"", "Export" + dialect.end(), "# a comment" + dialect.end()});
  if (dialect.has_header) text += dialect.row({"UserID", "item_id", "Rating", "timestamp"});

  Table table;
  const int row_count = 1 + drawn_below(40);
  for (int row = 0; row < row_count; ++row) {
    const std::string user = dialect.id();
    const std::string item = dialect.id();
    const double rating = row == 0 ? 5 : drawn_below(21) / 4.0;
    std::string spelling = fmt::format("{}", rating);
    if (dialect.separator == ";") std::ranges::replace(spelling, '.', ',');
    text += dialect.row({user, item, spelling, "978300760"});
    if (drawn_below(10) == 0) text += dialect.end();
    table[user][item] = std::max(table[user][item], rating);
  }
  if (drawn_below(2) == 0) text.erase(text.find_last_not_of("\r\n") + 1);
  RC_LOG() << text;

  const test::ScratchFolder folder;
  const Paths file{drawn_below(4) > 0 ? written(folder / "table", text)
                                      : packed(folder / "table", ARCHIVE_FORMAT_RAW,
                                               ARCHIVE_FILTER_GZIP, {{"table", text}})};
  // With this many ranks and so fine a grain, boundaries fall inside every kind of token.
  for (const int rank_count : {1, 2 + drawn_below(9)}) {
    const Reading reading =
        read_on_ranks(rank_count, file,
                      {.threshold = 1, .keep_ratings = true, .grain_bytes = 1 + drawn_below(20)});
    RC_ASSERT(reading.users == expected_users(table, 1));
    RC_ASSERT(reading.summary.rows == row_count);
  }
}

TEST(RoundTrip, RandomTablesInRandomDialects) { EXPECT_TRUE(rc::check(write_and_read_back)); }

TEST(RoundTrip, ABoundaryAtEveryByte) {
  const test::ScratchFolder folder;
  const std::string text = "1::30::4\r\n2::\"a\r\nb\"::5\r\n1::\"x::\"\"\"::3\r\n";
  const Reading reading = read_on_ranks(static_cast<int>(text.size()) + 1,
                                        {written(folder / "table", text)}, {.grain_bytes = 1});
  EXPECT_EQ(reading.users, "30 x::\" | a\r\nb");
}

void expect_a_shuffled_table_back(uint32_t user_range, int rank_count) {
  Table table;
  std::string text;
  for (uint32_t row = 0; row < 40'000; ++row) {
    const uint32_t mixed = row * 2654435761U;
    const std::string user =
        fmt::format("{}{}", row % 7 == 0 ? "someone-" : "", mixed % user_range);
    const std::string item = fmt::format("{}{}", row % 5 == 0 ? "i" : "", mixed / 701 % 3001);
    const double rating = mixed >> 29;
    text += fmt::format("{},{},{}\n", user, item, rating);
    table[user][item] = std::max(table[user][item], rating);
  }
  const test::ScratchFolder folder;
  const Paths file{written(folder / "table", text)};
  const std::string expected = expected_users(table, 2);
  test::on_every_vector_path([&] {
    EXPECT_TRUE(read_on_ranks(rank_count, file, {.threshold = 2, .keep_ratings = true}).users ==
                expected);
  });
}

TEST(RoundTrip, ALargeShuffledTableOnEveryVectorPath) { expect_a_shuffled_table_back(701, 3); }

TEST(RoundTrip, AShuffledTableWithUsersEnoughForBands) { expect_a_shuffled_table_back(131'071, 1); }

}  // namespace
}  // namespace ratesynth::input
