#include <gmock/gmock.h>

#include "measured.hpp"
#include "ratesynth/evaluate/binned_columns.hpp"
#include "support/planted_events.hpp"

namespace ratesynth::evaluate {
namespace {

const ColumnSpec shop_type{"type/<b>", Kind::category, {"view", "{\"buy/<i>\"}", "secret"}};
const ColumnSpec shop_price{"price", Kind::number};
const ColumnSpec shop_team{"team", Kind::category, {"red", "blue"}};
const ColumnSpec shop_age{"age", Kind::whole};
const ColumnSpec shop_genres{"genres", Kind::set, {"a", "a|b", "c|b", "c"}};
constexpr int32_t shop_items = 40;

/// Reds are young and have even items. The first ten items are often bought after their view, and
/// a purchase has its item's price.
Users shoppers(int64_t count, uint64_t seed) {
  RandomStream random(seed, Purpose("test"), 0);
  std::vector<std::vector<std::pair<int32_t, int64_t>>> histories(count);
  Columns of_events;
  Columns of_users;
  for (auto& history : histories) {
    const auto team = static_cast<int32_t>(random.below(2));
    of_users.values<int32_t>(shop_team).push_back(team);
    of_users.values<int64_t>(shop_age).push_back(20 + 20 * team + random.below(30));
    while (history.size() < 8) {
      const auto item = static_cast<int32_t>(2 * random.below(shop_items / 2) + team);
      for (int32_t type = 0; type <= (random.uniform() < (item < 10 ? 0.8 : 0.1) ? 1 : 0); ++type) {
        history.emplace_back(item, 0);
        of_events.values<int32_t>(shop_type).push_back(type);
        of_events.values<double>(shop_price).push_back(type == 0 ? missing_number : 0.99 + item);
      }
    }
  }
  Users users = test::make_users(shop_items, histories);
  users.events.columns = of_events;
  users.attributes = of_users;
  Legend legend{{true, true, {shop_type, shop_price}, {shop_team, shop_age}, {shop_genres}}};
  for (int32_t item = 0; item < shop_items; ++item)
    legend.item_attributes.values<int32_t>(shop_genres).push_back(item % 4);
  users.legend = std::make_shared<Legend>(legend);
  return users;
}

Users with_legend(Users users, const std::function<void(Legend&)>& change) {
  Legend legend = *users.legend;
  change(legend);
  users.legend = std::make_shared<Legend>(legend);
  return users;
}

void shuffle_column(Columns& columns, const std::string& name) {
  if (!columns.contains(name)) return;
  std::visit([](auto& values) { RandomStream(1, Purpose("test"), 1).shuffle(std::span(values)); },
             columns.at(name));
}

TEST(BinnedColumns, AShuffledOneIsPoorWhereAFaithfulOneIsGood) {
  const Users real = shoppers(150, 1);
  for (const auto& [topic, spec] : {std::pair("Kept columns", shop_type),
                                    {"Kept columns", shop_price},
                                    {"Attributes of users", shop_team},
                                    {"Attributes of users", shop_age},
                                    {"Attributes of items", shop_genres}}) {
    const std::string name = spec.name;
    Users users = shoppers(150, 2);
    const Judgement faithful = test::judgement_of(topic, users, real);
    EXPECT_EQ(faithful.grade, Grade::good) << faithful.detail;
    shuffle_column(users.events.columns, name);
    shuffle_column(users.attributes, name);
    users =
        with_legend(users, [&](Legend& legend) { shuffle_column(legend.item_attributes, name); });
    const Judgement shuffled = test::judgement_of(topic, users, real);
    EXPECT_EQ(shuffled.grade, Grade::poor) << name;
    EXPECT_THAT(shuffled.detail, testing::HasSubstr(name + ": Agreement by item"));
  }
}

TEST(BinnedColumns, ThatGoWithNothingAreNoFault) {
  for (uint64_t seed = 1; seed < 9; seed += 2) {
    std::array logs{shoppers(60, seed), shoppers(60, seed + 1)};
    for (Users& users : logs) shuffle_column(users.attributes, "team");
    const Judgement judgement = test::judgement_of("Attributes of users", logs[0], logs[1]);
    EXPECT_EQ(judgement.grade, Grade::good) << judgement.detail;
  }
}

TEST(BinnedColumns, MeasureSharesStepsAndFunnels) {
  const auto log_with = [](const Buffer<int32_t>& types) {
    Users users = test::make_users(2, {{{0, 0}, {0, 0}, {1, 0}}, {{0, 0}, {1, 0}}});
    users.events.values<int32_t>(shop_type) = types;
    return with_legend(users, [](Legend& legend) { legend.schema.columns = {shop_type}; });
  };
  const Users real = log_with({0, 1, 0, 0, missing_category});
  const BinnedColumn type = binned_columns(test::as_sample(real), Scope::event).at(0);
  EXPECT_THAT(std::vector(type.titles.begin() + 1, type.titles.end()),
              testing::ElementsAre(shop_type.labels[0], shop_type.labels[1]));
  const Users other = log_with({0, 0, 1, 0, missing_category});
  EXPECT_EQ(type.shares(other), type.shares(real));
  EXPECT_EQ(type.shares(real)[0], 0.2);
  EXPECT_DOUBLE_EQ(total_variation(type.step_shares(other), type.step_shares(real)), 2.0 / 3);
  EXPECT_EQ(type.funnel_gap(other, real), 1);
}

TEST(BinnedColumns, GoByLabelsAndMembersNotByCodes) {
  const Users real = shoppers(60, 1);
  const Users recoded = with_legend(real, [](Legend& legend) {
    legend.schema.item_columns[0].labels = {"c", "b|c", "rare|b|a", "a"};
    for (int32_t& code : legend.item_attributes.values<int32_t>(shop_genres)) code = 3 - code;
  });
  const BinnedColumn genres = binned_columns(test::as_sample(real), Scope::item).at(0);
  EXPECT_EQ(genres.titles.size(), 1 + 3);
  EXPECT_EQ(genres.shares(recoded), genres.shares(real));
}

TEST(BinnedColumns, NeitherShowNorMissWhatFewUsersHave) {
  Users real = shoppers(60, 1);
  for (int64_t entry = 0; entry < real.events.offsets[4]; ++entry) {
    real.events.values<int32_t>(shop_type)[entry] = 2;
    real.events.values<double>(shop_price)[entry] = 987'654;
  }
  const Users masked =
      with_legend(real, [](Legend& legend) { legend.schema.columns[0].labels[2] = "other"; });
  const Report report = test::judged("Kept columns", masked, real);
  EXPECT_EQ(report.generated().mean(R"(columns/{"name":"type\u002f<b>"}/total_variation)"), 0);
  for (const std::string& text : {report_text(report), report_json(report), report_html(report)}) {
    EXPECT_THAT(text, testing::Not(testing::ContainsRegex("secret| 987654")));
    EXPECT_THAT(text, testing::HasSubstr("type/"));
  }
  EXPECT_THAT(report_json(report), testing::HasSubstr(R"("value": "{\"buy/<i>\"}")"));
  EXPECT_THAT(report_html(report), testing::HasSubstr("buy/&#60;i&#62;"));
  EXPECT_THAT(report_html(report), testing::Not(testing::ContainsRegex("/<[bi]>")));
}

TEST(BinnedColumns, ThatADatasetLacksAreNamed) {
  const Users real = shoppers(60, 1);
  const auto with_first = [&](size_t count) {
    const auto cut = [&](Legend& legend) { legend.schema.user_columns.resize(count); };
    return test::judgement_of("Attributes of users", with_legend(real, cut), real);
  };
  EXPECT_EQ(with_first(1).grade, Grade::good);
  EXPECT_THAT(with_first(1).detail, testing::HasSubstr("It lacks age."));
  EXPECT_EQ(with_first(0).grade, Grade::unknown);
}

TEST(Legend, HasEachItemsFirstVariantUnderItsRealNumber) {
  const auto own_numbers = [](Range items) {
    Columns columns;
    for (int64_t item = items.begin; item < items.end; ++item)
      columns.values<double>(shop_price).push_back(static_cast<double>(item));
    return columns;
  };
  const auto legend = legend_of({}, {{shop_price}, own_numbers}, std::array{2, 0, 1}, 3);
  EXPECT_THAT(legend->item_attributes.values<double>(shop_price), testing::ElementsAre(3, 6, 0));
}

}  // namespace
}  // namespace ratesynth::evaluate
