#include <gtest/gtest.h>

#include <numeric>

#include "ratesynth/sampling/alias_table.hpp"
#include "ratesynth/sampling/user_keys.hpp"
#include "support/fixtures.hpp"

namespace ratesynth::sampling {
namespace {

TEST(AliasTable, GivesEachOutcomeExactlyItsShareOfTheBitPatterns) {
  RandomStream random(1, Purpose("tables"), 0);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<uint32_t> weights(1 + random.below(40));
    for (uint32_t& weight : weights) weight = random.below(int64_t{2} << random.below(26));
    ++weights.back();
    const AliasTable table(weights);
    const int64_t buckets = table.rejected() + 1;
    std::vector<int64_t> patterns(buckets);
    for (int64_t bucket = 0; bucket < buckets; ++bucket) {
      const int64_t kept = table.entries()[bucket] / buckets;
      patterns[bucket] += kept;
      patterns[table.entries()[bucket] % buckets] += (int64_t{1} << 32) / buckets - kept;
    }
    const int64_t scale = (int64_t{1} << 32) / std::accumulate(weights.begin(), weights.end(), 0L);
    weights.resize(buckets - 1);
    for (size_t i = 0; i < weights.size(); ++i) ASSERT_EQ(patterns[i], weights[i] * scale);
  }
}

TEST(UserKeys, AreThoseOfPhiloxOnEveryPathAndAcrossTwoToThe32) {
  constexpr int64_t first = (int64_t{1} << 32) - 50;
  test::on_every_vector_path([&] {
    UserKeys keys;
    keys.derive(~uint64_t{6}, Purpose("any"), {first, first + 100});
    for (int64_t user = 0; user < 100; ++user) {
      EXPECT_EQ(keys[user], random_key(~uint64_t{6}, Purpose("any"), first + user));
    }
  });
}

}  // namespace
}  // namespace ratesynth::sampling
