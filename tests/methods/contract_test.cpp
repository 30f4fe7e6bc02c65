// What every method in the table must do.
#include <gmock/gmock.h>

#include <map>
#include <numeric>
#include <set>

#include "ratesynth/generate/generator.hpp"
#include "ratesynth/methods/table.hpp"
#include "ratesynth/store/files.hpp"
#include "ratesynth/store/model_file.hpp"
#include "support/models.hpp"

namespace ratesynth::methods {
namespace {

class EveryMethod : public testing::TestWithParam<const model::Method*> {
 protected:
  static model::Model fit(const Interactions& rows, int ranks = 1) {
    model::Model model =
        test::fitted(rows, {.keep_ratings = !rows.values.empty()}, *GetParam(), ranks);
    validate(model);
    return model;
  }
  static const model::Model& fitted_model() {
    static std::map<const model::Method*, model::Model> models;
    if (!models.contains(GetParam())) models[GetParam()] = fit(real);
    return models[GetParam()];
  }
  static Interactions made(Range users) {
    return generate::generate_rows(fitted_model(), {}, users);
  }

  static inline const Interactions real = test::planted_rows({.users = 240, .with_ratings = true});
};

INSTANTIATE_TEST_SUITE_P(Contract, EveryMethod, testing::ValuesIn(all().begin(), all().end()),
                         [](const auto& method) { return std::string(method.param->name); });

TEST_P(EveryMethod, FitsTheSameModelAtAnyRankCount) {
  for (const int ranks : {2, 7}) EXPECT_TRUE(fit(real, ranks) == fitted_model()) << ranks;
  const Interactions fewer_than_ranks = test::planted_rows({.users = 3, .with_ratings = true});
  EXPECT_TRUE(fit(fewer_than_ranks, 5) == fit(fewer_than_ranks));
}

TEST_P(EveryMethod, GivesTheSameModelAndUsersOnEveryVectorPath) {
  const Interactions expected = made({0, 2000});
  test::on_every_vector_path([&] {
    EXPECT_TRUE(fit(real) == fitted_model());
    EXPECT_TRUE(made({0, 2000}) == expected);
  });
}

TEST_P(EveryMethod, MakesAUserFromTheSeedAndTheirNumberAlone) {
  constexpr int64_t first = (int64_t{1} << 32) - 1000;
  const Interactions whole = made({first, first + 1100});
  generate::Generator generator(fitted_model(), {});
  UserBlock block;
  for (const Range users : {Range{997, 1040}, Range{3, 4}, Range{5, 30}}) {
    generator.generate({first + users.begin, first + users.end}, block);
    Interactions expected;
    expected.item_count = real.item_count;
    expected.add_rows(whole, users);
    EXPECT_TRUE(block.rows == expected) << users.begin;
  }
  EXPECT_NE(generate::generate_rows(fitted_model(), {.seed = 1}, {0, 30}).items,
            made({0, 30}).items);
}

TEST_P(EveryMethod, GivesTheSameUsersFromAModelAndTablesThatANodeShares) {
  const Interactions expected = made({0, 500});
  const test::ScratchFolder scratch;
  store::start_hdf5();
  store::write_model(scratch / "model.h5", fitted_model(), false);
  for (const int64_t least_bytes : {0, 1 << 30}) {
    std::array<model::Model, 3> models{store::read_model(scratch / "model.h5", {methods::all()}),
                                       {},
                                       store::read_model(scratch / "model.h5", {methods::all()})};
    test::on_ranks(3, [&](Collective& ranks) {
      const NodeTables node(ranks, least_bytes);
      model::Model& model = models[ranks.rank()];
      share_on_node(model, {all()}, node);
      generate::Generator generator(model, {});
      generator.build_tables(node);
      UserBlock block;
      generator.generate({0, 500}, block);
      EXPECT_TRUE(block.rows == expected);
    });
    EXPECT_TRUE(models[1] == fitted_model());
    EXPECT_EQ(models[0].degrees.keys.data() == models[1].degrees.keys.data(), least_bytes == 0);
  }
}

TEST_P(EveryMethod, GivesTheSameUsersAfterSavingAndLoading) {
  store::start_hdf5();
  const test::ScratchFolder scratch;
  store::write_model(scratch / "model.h5", fitted_model(), false);
  const model::Model loaded = store::read_model(scratch / "model.h5", {methods::all()});
  EXPECT_TRUE(loaded == fitted_model());
  EXPECT_TRUE(generate::generate_rows(loaded, {}, {0, 500}) == made({0, 500}));
}

TEST_P(EveryMethod, GivesSortedUniqueRowsWithTheRealDegrees) {
  const Interactions rows = made({0, 100 * real.users()});
  EXPECT_TRUE(test::rows_rise_within_catalogue(rows));
  std::map<int32_t, std::pair<double, double>> expected_and_seen;
  for (int64_t user = 0; user < real.users(); ++user)
    expected_and_seen[real.degree(user)].first += 100;
  for (int64_t user = 0; user < rows.users(); ++user) ++expected_and_seen[rows.degree(user)].second;
  for (const auto& [degree, counts] : expected_and_seen) {
    EXPECT_NEAR(counts.second, counts.first, 4.5 * std::sqrt(counts.first)) << degree;
  }
}

TEST_P(EveryMethod, GivesTheRealRatingsInTheirRealSharesOrNone) {
  const Interactions rows = made({0, 10'000});
  ASSERT_EQ(std::ssize(rows.values), rows.size());
  EXPECT_THAT(std::set(rows.values.begin(), rows.values.end()),
              testing::ElementsAre(1, 2, 3, 4, 5));
  const auto share = [](const Interactions& of, float stars) {
    return static_cast<double>(std::ranges::count(of.values, stars)) /
           static_cast<double>(of.size());
  };
  for (const float stars : {1, 2, 3, 4, 5})
    EXPECT_NEAR(share(rows, stars), share(real, stars), 0.02);

  Interactions likes = real;
  likes.values.clear();
  EXPECT_THAT(generate::generate_rows(fit(likes), {}, {0, 100}).values, testing::IsEmpty());
}

TEST_P(EveryMethod, GivesWellFormedUsersWithTheRealPopularityForOddReferences) {
  using Rows = std::vector<std::vector<int32_t>>;
  const auto first_items = [](int32_t count) {
    std::vector<int32_t> items(count);
    std::iota(items.begin(), items.end(), 0);
    return items;
  };
  Rows one_has_everything(40, {0, 1});
  one_has_everything.push_back(first_items(700));
  Rows nothing_in_common;
  Rows nearly_full;
  for (int32_t user = 0; user < 100; ++user) {
    nothing_in_common.push_back({user});
    nearly_full.push_back(first_items(30 + user % 4));
  }
  for (const auto& [items, rows] :
       std::vector<std::pair<int32_t, Rows>>{{1, {{0}}},
                                             {4, {{0, 1}, {0, 2}, {0, 3}}},
                                             {3, Rows(50, {0, 1, 2})},
                                             {700, one_has_everything},
                                             {100, nothing_in_common},
                                             {33, nearly_full}}) {
    SCOPED_TRACE(items);
    Interactions odd = test::make_rows(items, rows);
    odd.values.assign(odd.size(), 4);
    const Interactions synthetic = generate::generate_rows(fit(odd), {}, {0, 2000});
    EXPECT_TRUE(test::rows_rise_within_catalogue(synthetic));
    EXPECT_EQ(std::ranges::count(synthetic.values, 4), synthetic.size());
    for (const int32_t item : {0, items - 1}) {
      EXPECT_NEAR(transposed(synthetic).degree(item) / 2000.0,
                  transposed(odd).degree(item) / static_cast<double>(odd.users()), 0.25);
    }
  }
}

}  // namespace
}  // namespace ratesynth::methods
