#include <gmock/gmock.h>

#include "support/models.hpp"

namespace ratesynth::methods::paper {
namespace {

Model paper_model(const Interactions& rows, const model::FitOptions& options, int size = 1) {
  return test::fitted(rows, options, method, size);
}

Interactions two_kinds() {
  Interactions rows = test::make_rows(8, {{0, 1, 2}, {5, 6, 7}, {0, 1}, {0, 1, 2}, {5, 6, 7}});
  rows.values = {5, 4, 1, 2, 2, 2, 5, 3, 5, 4, 2, 2, 2, 4};
  return rows;
}

TEST(PaperFit, CountsTheThreeHistogramsAndTheRatings) {
  // More ranks than users, too.
  for (const int size : {1, 2, 7}) {
    const Model model = paper_model(two_kinds(), {.clusters = 2, .keep_ratings = true}, size);
    const auto& histograms = dynamic_cast<const ClusterHistograms&>(*model.item_model);
    EXPECT_THAT(model.cluster_sizes, testing::ElementsAre(3, 2));
    EXPECT_EQ(model.degrees, (Histograms{{0, 2, 3}, {2, 3, 3}, {1, 2, 2}}));
    EXPECT_EQ(histograms.items, (Histograms{{0, 3, 6}, {0, 1, 2, 5, 6, 7}, {3, 3, 2, 2, 2, 2}}));
    EXPECT_EQ(histograms.ratings, (Histograms{{0, 1, 3, 5, 6, 7, 9},
                                              {4, 2, 3, 0, 1, 1, 1, 1, 3},
                                              {3, 1, 2, 1, 1, 2, 2, 1, 1}}));
    EXPECT_NEAR(model.inertia, 2.0 / 3, 1e-12);
    EXPECT_EQ(test::error_of([&] { validate(model); }), "no error");
  }
}

TEST(PaperFit, LowersOnlyTheDefaultClusterCount) {
  EXPECT_EQ(paper_model(two_kinds(), {}).clusters(), 2);
  EXPECT_EQ(paper_model(test::planted_rows({.users = 500}), {}).clusters(), 200);
  EXPECT_EQ(test::error_of([] { paper_model(two_kinds(), {.clusters = 6}, 2); }),
            "--clusters 6 is too large: the reference has only 5 users");
}

TEST(PaperFit, ValidationRefusesWhatWouldMisleadTheSampler) {
  const Model sound = paper_model(two_kinds(), {.clusters = 2, .keep_ratings = true});
  const std::vector<std::function<void(Model&, ClusterHistograms&)>> faults{
      [](Model& model, ClusterHistograms&) { model.cluster_sizes[0] = 4; },
      [](Model& model, ClusterHistograms&) { model.degrees.keys[0] = 0; },
      [](Model& model, ClusterHistograms&) { model.degrees.offsets.clear(); },
      [](Model& model, ClusterHistograms&) { model.rating_scale.levels.pop_back(); },
      [](Model&, ClusterHistograms& histograms) { histograms.items.keys[5] = 8; },
      [](Model&, ClusterHistograms& histograms) { histograms.items.keys[1] = 0; },
      [](Model&, ClusterHistograms& histograms) { histograms.items.offsets[1] = 2; },
      [](Model&, ClusterHistograms& histograms) { histograms.items.offsets[1] = 99; },
      [](Model&, ClusterHistograms& histograms) { histograms.ratings.counts[0] = 2; }};
  for (size_t fault = 0; fault < faults.size(); ++fault) {
    Model model = sound;
    faults[fault](model, test::own_item_model<ClusterHistograms>(model));
    EXPECT_NE(test::error_of([&] { validate(model); }), "no error") << fault;
  }
}

}  // namespace
}  // namespace ratesynth::methods::paper
