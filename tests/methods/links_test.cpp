#include <gtest/gtest.h>

#include <map>

#include "methods/links/link_model.hpp"
#include "ratesynth/model/link_counts.hpp"
#include "ratesynth/model/recall.hpp"
#include "ratesynth/model/trial_users.hpp"
#include "support/fixtures.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth::methods::links {
namespace {

TEST(PartnerTally, LinksJustThePartnersWithEnoughUsers) {
  // Partner p has 1 + p % 4 users, and so many that the rough counts collide.
  const std::vector<int64_t> item_counts(100'000, 9);
  const auto counted = model::count_links(
      {0, 2}, item_counts, {3, 100'000}, [&](int32_t item, model::PartnerTally& tally) {
        for (int32_t user = 0; user < 4; ++user) {
          for (int32_t partner = 0; partner < (item == 0 ? 40'000 : 8); ++partner) {
            if (user <= partner % 4) tally.add(std::span(&partner, 1), 0.25F);
          }
        }
        return 1.0;
      });
  EXPECT_EQ(counted.targets_of(0).size(), 20'000);
  EXPECT_TRUE(
      std::ranges::all_of(counted.targets_of(0), [](int32_t item) { return item % 4 > 1; }));
  EXPECT_TRUE(std::ranges::equal(counted.targets_of(1), std::array{3, 7, 2, 6}));
}

/// Users of ten items from one topic of fifteen, and two from anywhere.
Interactions specialists() {
  std::vector<std::vector<int32_t>> rows(1200);
  RandomStream random(1, Purpose("topics"), 0);
  for (int32_t user = 0; std::vector<int32_t> & row : rows) {
    const int32_t topic = user++ % 200;
    while (row.size() < 12) {
      const auto item = static_cast<int32_t>(row.size() < 10 ? 15 * topic + random.below(15)
                                                             : random.below(3000));
      if (std::ranges::count(row, item) == 0) row.push_back(item);
    }
    std::ranges::sort(row);
  }
  return test::make_rows(3000, rows);
}

/// The mean share of a user's items that are in their largest topic.
double topic_share(const Interactions& rows) {
  int64_t sum = 0;
  for (int64_t user = 0; user < rows.users(); ++user) {
    std::map<int32_t, int64_t> counts;
    int64_t most = 0;
    for (const int32_t item : rows.row(user)) most = std::max(most, ++counts[item / 15]);
    sum += most;
  }
  return static_cast<double>(sum) / static_cast<double>(rows.size());
}

TEST(Links, KeepUsersInSmallTopicsAndTheRecallMeasureSeesIt) {
  SingleRank alone;
  Log silent;
  const Interactions real = specialists();
  const Reference reference = test::share_of(alone, real);
  const Model model = model::fit_items(alone, reference, method, {}, silent).model;
  const auto sampler = model.item_model->make_sampler(model, 1);
  Interactions made;
  model::TrialUsers::exactly(model, 1200).draw(alone, *sampler, 0, [&](const Interactions& rows) {
    made.add_rows(rows, {0, rows.users()});
  });
  EXPECT_NEAR(topic_share(made), topic_share(real), 0.1);

  const model::RecallBaseline baseline(alone, reference, 1);
  EXPECT_NEAR(baseline.compare(model, *sampler).mean(), 1, 0.08);
  LinkModel unlinked = dynamic_cast<const LinkModel&>(*model.item_model);
  unlinked.links = Links::none(model.items(), {});
  EXPECT_LT(baseline.compare(model, *unlinked.make_sampler(model, 1, {})).mean(), 0.7);
}

}  // namespace
}  // namespace ratesynth::methods::links
