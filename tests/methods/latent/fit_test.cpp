#include <gmock/gmock.h>

#include <algorithm>
#include <limits>

#include <numeric>
#include "methods/latent/fit_steps.hpp"
#include "methods/latent/tastes.hpp"
#include "support/models.hpp"

namespace ratesynth::methods::latent {
namespace {

Model latent_model(const Interactions& rows, model::FitOptions options = {}) {
  options.keep_ratings = !rows.values.empty();
  return test::fitted(rows, options, method);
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
  const auto& embeddings = dynamic_cast<const Tastes&>(*latent_test_model().tastes).embeddings;
  EXPECT_GT(embeddings.head, 0);
  EXPECT_GT(embeddings.size(), embeddings.head + 1);
}

TEST(LatentFit, FindsTheSameTastesOnAnyRanksWhenUsersTakeTurns) {
  const Interactions rows =
      test::planted_rows({.users = 2 * least_users_in_a_step + 5, .items = 24, .mean_degree = 3});
  const auto vectors_on = [&](int size) {
    return test::result_on_ranks(size, [&](Collective& ranks) {
      Log log;
      return factorize(ranks, test::share_of(ranks, rows), usual_factors, 1, log)
          .embeddings.vectors;
    });
  };
  const auto vectors = vectors_on(1);
  EXPECT_EQ(vectors, vectors_on(3));
  const auto likeness = [&](int64_t item) {
    const float* first = vectors.data();
    return std::inner_product(first, first + usual_factors, first + item * usual_factors, 0.0);
  };
  EXPECT_GT(likeness(4), std::max({likeness(1), likeness(2), likeness(3), 0.0}));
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
    fit(alone, test::share_of(alone, test::planted_rows({.users = users})), method, {}, log);
    EXPECT_EQ(log.text.find("only 9 users") != std::string::npos, users == 9) << log.text;
    EXPECT_EQ(log.text.empty(), users == 10);
  }
}

TEST(LatentValidation, NamesEachKindOfDamage) {
  EXPECT_EQ(test::error_of([] { validate(latent_test_model()); }), "no error");
  constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
  const std::vector<std::pair<std::string, void (*)(Tastes&)>> damages{
      {"number of embeddings", [](Tastes& t) { t.embeddings.head = -1; }},
      {"number of embeddings", [](Tastes& t) { t.embeddings.head = t.embeddings.size() + 1; }},
      {"number of embeddings", [](Tastes& t) { t.embeddings.biases.resize(max_embeddings + 1); }},
      {"biases or vectors", [](Tastes& t) { t.embeddings.biases[0] = 1e9; }},
      {"biases or vectors", [](Tastes& t) { t.embeddings.vectors[3] = not_a_number; }},
      {"biases or vectors", [](Tastes& t) { t.embeddings.vectors.pop_back(); }},
      {"match the items", [](Tastes& t) { t.embeddings.item_counts.pop_back(); }},
      {"does not exist", [](Tastes& t) { t.embeddings.of_item.back() = t.embeddings.size(); }},
      {"out of order", [](Tastes& t) { t.embeddings.of_item.back() = 0; }},
      {"holds no item",
       [](Tastes& t) {
         std::ranges::replace(t.embeddings.of_item, t.embeddings.size() - 1,
                              t.embeddings.size() - 2);
       }},
      {"Gaussians", [](Tastes& t) { t.traits.dimensions = 0; }},
      {"Gaussians", [](Tastes& t) { t.traits.roots.pop_back(); }},
      {"Gaussians", [](Tastes& t) { t.traits.slopes[0] = not_a_number; }},
      {"sharpness", [](Tastes& t) { t.sharpness = not_a_number; }},
      {"rating factors", [](Tastes& t) { t.ratings.qualities.clear(); }},
      {"rating factors", [](Tastes& t) { t.ratings.noise = not_a_number; }},
      {"cuts", [](Tastes& t) { t.ratings.cuts.push_back(score_bins); }},
      {"cuts", [](Tastes& t) { t.ratings.cuts.front() = -1; }},
      {"cuts", [](Tastes& t) { t.ratings.cuts.back() = score_bins + 1; }},
  };
  for (const auto& [problem, damage] : damages) {
    Model model = latent_test_model();
    damage(test::own_tastes<Tastes>(model));
    EXPECT_THAT(test::error_of([&] { validate(model); }), testing::HasSubstr(problem));
  }
}

}  // namespace
}  // namespace ratesynth::methods::latent
