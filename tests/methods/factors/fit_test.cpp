#include <gmock/gmock.h>

#include <algorithm>
#include <limits>

#include <numeric>
#include "methods/factors/fit_steps.hpp"
#include "methods/latent/latent.hpp"
#include "ratesynth/methods/factor_model.hpp"
#include "support/models.hpp"

namespace ratesynth::methods::factors {
namespace {

Model latent_model(const Interactions& rows, model::FitOptions options = {}) {
  options.keep_ratings = !rows.values.empty();
  return test::fitted(rows, options, latent::method);
}

const Interactions& latent_test_rows() {
  static const Interactions rows = test::planted_rows({.users = 120, .with_ratings = true});
  return rows;
}

const Model& latent_test_model() {
  static const Model model = latent_model(latent_test_rows());
  return model;
}

TEST(LatentFit, HasAHeadAndSeveralGroupsOnThePlantedRows) {
  const auto& embeddings =
      dynamic_cast<const FactorModel&>(*latent_test_model().item_model).embeddings;
  EXPECT_GT(embeddings.head, 0);
  EXPECT_GT(embeddings.size(), embeddings.head + 1);
}

TEST(LatentFit, FindsTheSameVectorsOnAnyRanksWhenUsersTakeTurns) {
  const Interactions rows =
      test::planted_rows({.users = 2 * least_users_in_a_step + 5, .items = 24, .mean_degree = 3});
  const auto vectors_on = [&](int size) {
    return test::result_on_ranks(size, [&](Collective& ranks) {
      Log log;
      const Reference reference = test::share_of(ranks, rows);
      return factorize(ranks, reference, count_items(ranks, reference.rows), usual_factors,
                       {.seed = 1}, log)
          .embeddings.vectors;
    });
  };
  const auto vectors = vectors_on(1);
  EXPECT_EQ(vectors, vectors_on(3));
  const auto overlap_ratios = [&](int64_t item) {
    const float* first = vectors.data();
    return std::inner_product(first, first + usual_factors, first + item * usual_factors, 0.0);
  };
  EXPECT_GT(overlap_ratios(4),
            std::max({overlap_ratios(1), overlap_ratios(2), overlap_ratios(3), 0.0}));
}

TEST(LatentFit, DependsOnTheSeed) {
  Model other = latent_model(latent_test_rows(), {.seed = 5});
  other.seed = default_seed;
  EXPECT_FALSE(other == latent_test_model());
}

TEST(LatentFit, KeepsTenUsersInAClusterUnlessToldOtherwise) {
  EXPECT_GE(std::ranges::min(latent_test_model().cluster_sizes), 10);
  EXPECT_EQ(latent_model(latent_test_rows(), {.clusters = 60}).clusters(), 60);
  EXPECT_GE(
      std::ranges::min(latent_model(latent_test_rows(), {.min_cluster_size = 35}).cluster_sizes),
      35);
}

TEST(LatentFit, WarnsThatAFewUsersCannotBeHidden) {
  struct Warnings : Log {
    std::string text;
    void warn(std::string_view message) override { text += message; }
  };
  for (const int64_t users : {9, 10}) {
    SingleRank alone;
    Warnings log;
    fit_items(alone, test::share_of(alone, test::planted_rows({.users = users})), latent::method,
              {}, log);
    EXPECT_EQ(log.text.find("only 9 users") != std::string::npos, users == 9) << log.text;
    EXPECT_EQ(log.text.empty(), users == 10);
  }
}

TEST(LatentValidation, NamesEachKindOfDamage) {
  EXPECT_EQ(test::error_of([] { validate(latent_test_model()); }), "no error");
  constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
  const std::vector<std::pair<std::string, void (*)(FactorModel&)>> damages{
      {"number of embeddings", [](FactorModel& t) { t.embeddings.head = -1; }},
      {"number of embeddings", [](FactorModel& t) { t.embeddings.head = t.embeddings.size() + 1; }},
      {"number of embeddings",
       [](FactorModel& t) { t.embeddings.biases.resize(max_embeddings + 1); }},
      {"biases or vectors", [](FactorModel& t) { t.embeddings.biases[0] = 1e9; }},
      {"biases or vectors", [](FactorModel& t) { t.embeddings.vectors[3] = not_a_number; }},
      {"biases or vectors", [](FactorModel& t) { t.embeddings.vectors.pop_back(); }},
      {"match the items", [](FactorModel& t) { t.embeddings.item_counts.pop_back(); }},
      {"does not exist", [](FactorModel& t) { t.embeddings.of_item.back() = t.embeddings.size(); }},
      {"out of order", [](FactorModel& t) { t.embeddings.of_item.back() = 0; }},
      {"holds no item",
       [](FactorModel& t) {
         std::ranges::replace(t.embeddings.of_item, t.embeddings.size() - 1,
                              t.embeddings.size() - 2);
       }},
      {"Gaussians", [](FactorModel& t) { t.traits.dimensions = 0; }},
      {"Gaussians", [](FactorModel& t) { t.traits.roots.pop_back(); }},
      {"Gaussians", [](FactorModel& t) { t.traits.slopes[0] = not_a_number; }},
      {"sharpness", [](FactorModel& t) { t.sharpness = not_a_number; }},
      {"rating factors", [](FactorModel& t) { t.ratings.qualities.clear(); }},
      {"rating factors", [](FactorModel& t) { t.ratings.noise = not_a_number; }},
      {"cuts", [](FactorModel& t) { t.ratings.cuts.push_back(score_bins); }},
      {"cuts", [](FactorModel& t) { t.ratings.cuts.front() = -1; }},
      {"cuts", [](FactorModel& t) { t.ratings.cuts.back() = score_bins + 1; }},
  };
  for (const auto& [problem, damage] : damages) {
    Model model = latent_test_model();
    damage(test::own_item_model<FactorModel>(model));
    EXPECT_THAT(test::error_of([&] { validate(model); }), testing::HasSubstr(problem));
  }
}

}  // namespace
}  // namespace ratesynth::methods::factors
