#include <gtest/gtest.h>

#include "methods/factors/fit_steps.hpp"
#include "methods/factors/spectrum.hpp"
#include "methods/links/fit_steps.hpp"
#include "ratesynth/model/recall.hpp"
#include "support/fixtures.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth::methods {
namespace {

/// So far, after each of the steps that a fit repeats. How often it does depends on its searches.
std::vector<int64_t> collectives_of_steps(int32_t spread) {
  Interactions rows = test::planted_rows({.users = 60});
  rows.item_count *= spread;
  for (int32_t& item : rows.items) item *= spread;
  return test::result_on_ranks(3, [&](Collective& ranks) {
    std::vector<int64_t> calls;
    const auto count = [&] {
      calls.push_back(ranks.traffic().calls + ranks.node().traffic().calls);
    };
    Log log;
    const Reference reference = test::share_of(ranks, rows);
    const auto item_counts = count_items(ranks, reference.rows);
    factors::factorize(ranks, reference, item_counts, factors::usual_factors, {}, log);
    count();
    factors::leading_energy(ranks, reference.rows, 1);
    count();
    model::join_links(ranks, links::count_shared_users(ranks, reference, item_counts, 2, 1, log));
    count();
    const model::RecallBaseline baseline(ranks, reference, 1);
    count();
    return calls;
  });
}

TEST(Collectives, DoNotGrowWithTheCatalogue) {
  EXPECT_EQ(collectives_of_steps(2), collectives_of_steps(1200));
}

}  // namespace
}  // namespace ratesynth::methods
