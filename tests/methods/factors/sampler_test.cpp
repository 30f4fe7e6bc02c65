#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "methods/latent/latent.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/methods/factor_model.hpp"
#include "support/models.hpp"

namespace ratesynth::methods::factors {
namespace {

using generate::generate_rows;

Model fit_latent_to(const Interactions& rows) {
  return test::fitted(rows, {.keep_ratings = !rows.values.empty()}, latent::method);
}

class LatentUsers : public testing::Test {
 protected:
  static const Interactions& real() {
    static const auto rows = test::planted_rows({.users = 600, .items = 400, .with_ratings = true});
    return rows;
  }
  static const model::Model& model() {
    static const model::Model fitted = fit_latent_to(real());
    return fitted;
  }
  static const Interactions& synthetic() {
    static const Interactions rows = generate_rows(model(), {}, {0, 12'000});
    return rows;
  }

  /// The share of items that are of their user's commonest planted group, and how much higher those
  /// are rated than the others.
  static std::pair<double, double> loyalty(const Interactions& rows) {
    std::array<double, 2> counts{};
    std::array<double, 2> sums{};
    for (int64_t user = 0; user < rows.users(); ++user) {
      std::array<int32_t, 4> groups{};
      for (const int32_t item : rows.row(user)) ++groups[item % 4];
      const auto favourite = std::ranges::max_element(groups) - groups.begin();
      for (int64_t entry = rows.offsets[user]; entry < rows.offsets[user + 1]; ++entry) {
        const bool loyal = rows.items[entry] % 4 == favourite;
        ++counts[loyal];
        sums[loyal] += rows.values[entry];
      }
    }
    return {counts[1] / (counts[0] + counts[1]), sums[1] / counts[1] - sums[0] / counts[0]};
  }
};

TEST_F(LatentUsers, AreTheSameOnEveryVectorPath) {
  const Interactions& expected = synthetic();
  test::on_every_vector_path([&] {
    EXPECT_TRUE(generate_rows(model(), {}, {0, expected.users()}) == expected);
  });
}

TEST_F(LatentUsers, HaveTheSameItemsWithAndWithoutRatings) {
  Interactions likes = real();
  likes.values.clear();
  EXPECT_EQ(generate_rows(fit_latent_to(likes), {}, {0, synthetic().users()}).items,
            synthetic().items);
}

TEST_F(LatentUsers, KeepThePopularityOfItems) {
  const Interactions real_users = transposed(real());
  const Interactions synthetic_users = transposed(synthetic());
  for (int32_t item = 0; item < real().item_count; ++item) {
    const double expected = 20.0 * real_users.degree(item);
    EXPECT_NEAR(synthetic_users.degree(item), expected,
                0.1 * expected + 5 * std::sqrt(expected + 1))
        << item;
  }
}

TEST_F(LatentUsers, KeepThePlantedGroups) {
  // It is 0.88 for the real users, and under 0.5 for users with no user vector.
  EXPECT_NEAR(loyalty(synthetic()).first, loyalty(real()).first, 0.1);
}

TEST_F(LatentUsers, RateWhatSuitsThemHigherThroughTheirAffinity) {
  model::Model indifferent = model();
  test::own_item_model<FactorModel>(indifferent).ratings.affinity = 0;
  EXPECT_GT(loyalty(synthetic()).second,
            loyalty(generate_rows(indifferent, {}, {0, synthetic().users()})).second + 0.05);
}

TEST_F(LatentUsers, KeepTheRatingHistogramAndTheBetterItems) {
  std::map<float, double> surplus;
  std::array<double, 2> leads{};
  for (const bool is_real : {false, true}) {
    const Interactions& rows = is_real ? real() : synthetic();
    const double share = 1 / static_cast<double>(rows.size());
    for (int64_t entry = 0; entry < rows.size(); ++entry) {
      surplus[rows.values[entry]] += is_real ? -share : share;
      // Every other item of a group was planted a star better.
      leads[is_real] +=
          (rows.items[entry] / 4 % 2 == 1 ? 2 : -2) * share * (rows.values[entry] - 3);
    }
  }
  EXPECT_EQ(surplus.size(), 5U);
  for (const auto& [level, difference] : surplus) EXPECT_NEAR(difference, 0, 0.006) << level;
  EXPECT_NEAR(leads[0], leads[1], 0.2);
}

TEST_F(LatentUsers, StayWellFormedUnderTheWildestValidModel) {
  model::Model wild = model();
  auto& factor_model = test::own_item_model<FactorModel>(wild);
  RandomStream random(1, Purpose("wild"), 0);
  for (const std::span<float> numbers : std::vector<std::span<float>>{
           factor_model.embeddings.vectors, factor_model.traits.roots, factor_model.traits.slopes,
           factor_model.ratings.qualities, factor_model.ratings.factors}) {
    for (float& number : numbers) number = random.below(2) == 0 ? 1e6F : -1e6F;
  }
  for (float& bias : factor_model.embeddings.biases) bias = random.below(2) == 0 ? 60 : -60;
  std::ranges::fill(factor_model.embeddings.item_counts, 0);
  factor_model.ratings.noise = factor_model.ratings.affinity = 1e6;
  validate(wild);
  test::on_every_vector_path([&] {
    const Interactions rows = generate_rows(wild, {}, {0, 500});
    EXPECT_TRUE(test::rows_rise_within_catalogue(rows));
    EXPECT_GE(std::ranges::min(rows.values), 1);
    EXPECT_LE(std::ranges::max(rows.values), 5);
  });
}

}  // namespace
}  // namespace ratesynth::methods::factors
