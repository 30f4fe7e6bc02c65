#include "ratesynth/generate/generator.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <set>

#include "support/models.hpp"

namespace ratesynth::generate {
namespace {

const model::Model& rated_model() {
  static const model::Model model = test::fitted(test::planted_rows({.with_ratings = true}),
                                                 {.clusters = 12, .keep_ratings = true});
  return model;
}

UserBlock block_of(const GeneratorOptions& options, Range users) {
  UserBlock block;
  Generator(rated_model(), options).generate(users, block);
  return block;
}

TEST(Generator, MakesAUserTheSameInAnyBlockOnEveryPathAndAcrossTwoToThe32) {
  const GeneratorOptions options{.catalog_scale = 5, .test_fraction = 0.3};
  constexpr int64_t first = (int64_t{1} << 32) - 300;
  const UserBlock whole = block_of(options, {first, first + 600});
  test::on_every_vector_path([&] {
    Generator generator(rated_model(), options);
    UserBlock pieces, piece;
    pieces.first_user = first;
    pieces.rows.item_count = pieces.held_out.item_count = item_count(rated_model(), options);
    for (int64_t done = 0, size = 1; done < 600; done += size++) {
      generator.generate({first + done, first + std::min<int64_t>(600, done + size)}, piece);
      pieces.clusters.insert(pieces.clusters.end(), piece.clusters.begin(), piece.clusters.end());
      pieces.rows.add_rows(piece.rows, {0, piece.rows.users()});
      pieces.held_out.add_rows(piece.held_out, {0, piece.rows.users()});
    }
    EXPECT_TRUE(pieces == whole);
  });
  EXPECT_FALSE(block_of({}, {0, 50}).rows == block_of({}, {first + 300, first + 350}).rows);
  EXPECT_FALSE(block_of({}, {0, 50}).rows == block_of({.seed = 1}, {0, 50}).rows);
}

TEST(Generator, DrawsClustersAndDegreesAsTheReferenceHasThem) {
  constexpr int64_t users = 100000;
  const UserBlock block = block_of({}, {0, users});
  std::map<std::pair<int32_t, int32_t>, double> seen;
  for (int64_t user = 0; user < users; ++user)
    ++seen[{block.clusters[user], block.rows.degree(user)}];
  const model::Histograms& degrees = rated_model().degrees;
  EXPECT_EQ(seen.size(), degrees.keys.size());
  for (int32_t cluster = 0; cluster < degrees.rows(); ++cluster) {
    for (int64_t bar = degrees.offsets[cluster]; bar < degrees.offsets[cluster + 1]; ++bar) {
      const double expected = degrees.counts[bar] * users / 200.0;
      EXPECT_NEAR((seen[{cluster, degrees.keys[bar]}]), expected, 4.5 * std::sqrt(expected));
    }
  }
}

TEST(Generator, SplitsTheSameUsersAndLeavesEachATrainingItem) {
  const Range users{0, 5000};
  const Interactions unsplit = block_of({}, users).rows;
  for (const GeneratorOptions& options : {GeneratorOptions{.test_fraction = 0.2},
                                          {.test_fraction = 0.999},
                                          {.leave_one_out = true}}) {
    const UserBlock block = block_of(options, users);
    EXPECT_TRUE(whole_rows(block) == unsplit);
    const InteractionCounts counts = Generator(rated_model(), options).count(users);
    EXPECT_EQ(counts.training, block.rows.size());
    EXPECT_EQ(counts.held_out, block.held_out.size());
    for (int64_t user = 0; user < users.size(); ++user) {
      ASSERT_GE(block.rows.degree(user), 1);
      if (!options.leave_one_out) continue;
      ASSERT_EQ(block.held_out.degree(user), unsplit.degree(user) > 1 ? 1 : 0);
    }
  }
}

TEST(Generator, HoldsOutEveryPlaceInARowEquallyOften) {
  const model::Model model = test::weighted_model({1, 1, 1, 1, 1, 1, 1}, 7);
  UserBlock block;
  Generator(model, {.test_fraction = 0.2}).generate({0, 20000}, block);
  for (int32_t item = 0; item < 7; ++item) {
    EXPECT_NEAR(std::ranges::count(block.held_out.items, item), 4000, 250);
  }
}

TEST(CatalogScale, KeepsRealItemsAndSpreadsUsersEvenlyOverConnectedVariants) {
  const Range users{0, 20000};
  const Interactions real = block_of({}, users).rows;
  for (const int32_t scale : {2, 3, 8, 13}) {
    const Interactions rows = block_of({.catalog_scale = scale}, users).rows;
    ASSERT_EQ(rows.offsets, real.offsets);
    std::vector<double> uses(scale);
    for (int64_t entry = 0; entry < rows.size(); ++entry) {
      ASSERT_EQ(rows.items[entry] / scale, real.items[entry]);
      ++uses[rows.items[entry] % scale];
    }
    for (const double count : uses) EXPECT_NEAR(count * scale / rows.size(), 1, 0.1);

    std::set<std::pair<int32_t, int32_t>> joined;
    double alike = 0;
    for (int64_t user = 0; user < users.size(); ++user) {
      const auto pair = std::pair(rows.row(user).front() % scale, rows.row(user).back() % scale);
      joined.insert(pair);
      alike += pair.first == pair.second ? 1.0 / users.size() : 0;
    }
    EXPECT_EQ(std::ssize(joined), scale * scale);
    EXPECT_THAT(alike, testing::AllOf(testing::Gt(0.6), testing::Lt(0.8)));
  }
}

TEST(CatalogScale, ReachesTheInt32LimitAndNoFurther) {
  constexpr int32_t most = std::numeric_limits<int32_t>::max() / 120;
  const Interactions rows = block_of({.catalog_scale = most}, {0, 2000}).rows;
  EXPECT_GE(std::ranges::min(rows.items), 0);
  EXPECT_LT(std::ranges::max(rows.items), rows.item_count);
  EXPECT_THAT(test::error_of([] {
                block_of({.catalog_scale = most + 1}, {0, 1});
              }),
              testing::HasSubstr("2^31 - 1"));
}

TEST(ShardPlan, KeepsShardsNeitherTinyNorPastInt32) {
  const model::Model model = test::weighted_model(std::vector<uint32_t>(100, 1), 95);
  EXPECT_EQ(default_shard_users(model, 1000), 1000);
  EXPECT_EQ(default_shard_users(model, 10'000'000), 50'000);
  EXPECT_EQ(default_shard_users(model, 10'000'000'000), 1'000'000);
  EXPECT_LT(default_shard_users(model, 1'000'000'000'000'000) * 95, int64_t{1} << 31);
}

}  // namespace
}  // namespace ratesynth::generate
