// What one user more or less can do to the measurements.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <limits>
#include <numbers>
#include <set>

#include "private_fit/measure/accounting.hpp"
#include "private_fit/measure/private_log.hpp"
#include "private_fit/watched_mechanism.hpp"

namespace ratesynth::private_fit {
namespace {

/// The user goes first, which gives every other user another number.
Interactions with_user(const Interactions& rows, std::span<const int32_t> items,
                       std::span<const float> ratings = {}) {
  Interactions more;
  more.item_count = rows.item_count;
  more.add_row(items, ratings);
  more.add_rows(rows, {0, rows.users()});
  return more;
}

RC_GTEST_PROP(Neighbours, MoveNoSumByMoreThanItsBound, ()) {
  constexpr int32_t items = 300;
  static const Interactions rows =
      test::planted_rows({.users = 150, .items = items, .with_ratings = true});
  Options options{.epsilon = 30, .rating_levels = {1, 2, 3, 4, 5}};
  if (*rc::gen::arbitrary<bool>()) options.catalogue = numerals(*rc::gen::element(items, 100));
  const auto some =
      *rc::gen::nonEmpty(rc::gen::container<std::set<int32_t>>(rc::gen::inRange(0, items)));
  const auto own = *rc::gen::element(first_items(items), first_items(1),
                                     std::vector<int32_t>(some.begin(), some.end()));
  constexpr float huge = std::numeric_limits<float>::max();
  const auto ratings = *rc::gen::container<std::vector<float>>(
      own.size(), *rc::gen::arbitrary<bool>() ? rc::gen::element(huge, -huge, 0.0F, 3.0F)
                                              : rc::gen::just(-huge));

  const auto seed = *rc::gen::arbitrary<uint64_t>();
  WatchedMechanism without(seed);
  const Statistics first = measure_alone(rows, options, without);
  WatchedMechanism with(seed, Fault::none, &without.sightings);
  const Statistics second = measure_alone(with_user(rows, own, ratings), options, with);

  RC_ASSERT(first.subspace.has_value());
  RC_ASSERT(with.sightings.size() == first.guarantee.mus.size());
  double spent = 0;
  for (size_t step = 0; step < with.sightings.size(); ++step) {
    const Sighting& seen = with.sightings[step];
    int64_t squares = 0;
    for (size_t place = 0; place < seen.exact.size(); ++place) {
      const int64_t moved = seen.exact[place] - without.sightings[step].exact[place];
      squares += moved * moved;
    }
    RC_ASSERT(squares <= seen.scale.sensitivity * seen.scale.sensitivity);
    const double mu = std::ldexp(seen.scale.sensitivity, -seen.scale.sigma_bits);
    RC_ASSERT(mu == first.guarantee.mus[step]);
    spent += mu * mu;
  }
  RC_ASSERT(delta_of(std::sqrt(spent), options.epsilon) + first.guarantee.selection_delta <= 1e-6);

  // Given the same noisy sums, nothing else tells the two logs apart.
  RC_ASSERT(first.guarantee == second.guarantee);
  RC_ASSERT(first.named_items == second.named_items);
  RC_ASSERT(first.anonymous_items == second.anonymous_items);
  RC_ASSERT(first.degrees == second.degrees);
  RC_ASSERT(first.popularity == second.popularity);
  RC_ASSERT(first.ratings.scale == second.ratings.scale);
}

TEST(PrivateLog, CountsAMillionRepeatsOfARowAsNothingAndRefusesToOverspend) {
  SingleRank alone;
  Log silent;
  WatchedMechanism mechanism(1);
  PrivateLog data(alone, test::share_of(alone, test::make_rows(2, {{0, 1}})),
                  {.catalogue = numerals(2)}, mechanism, silent);
  const auto repeat = [](UserRow, Contribution& part) {
    part.rows.assign(1'000'000, 1);
    part.weights.assign(1'000'000, 1);
  };
  data.noisy_sums({"repeats", 1e9}, 2, 1, repeat);
  EXPECT_EQ(mechanism.sightings.back().exact, (std::vector<int64_t>{0, 0}));
  EXPECT_LT(data.guarantee().mus.back(), largest_mu(1, 1e-6));
  // Rounding leaves crumbs.
  const auto spend_on = [&] {
    for (int32_t step = 0; step < 20; ++step) data.noisy_counts({"more", 1}, 1, std::identity());
  };
  EXPECT_EQ(test::error_of(spend_on), "the privacy budget is spent");
}

// With a large delta, so that the chance can be seen.
TEST(PrivateLog, NamesOneUsersOwnItemsNoMoreOftenThanDeltaAllows) {
  constexpr int32_t fits = 400;
  constexpr double delta = 0.2;
  const Interactions rows = test::make_rows(300, {first_items(300)});
  int32_t named = 0;
  for (int32_t seed = 0; seed < fits; ++seed) {
    SingleRank alone;
    Log silent;
    WatchedMechanism mechanism(seed);
    PrivateLog data(alone, test::share_of(alone, rows), {.delta = delta}, mechanism, silent);
    named += data.select_items({"items", data.budget_left()}).ids.size() > 0 ? 1 : 0;
  }
  // Half of delta, give or take three deviations.
  EXPECT_NEAR(named, fits * delta / 2, 18);
}

/// The likelihood ratio of the planted user's presence, for an attacker who knows all other users
/// and sees every noisy sum. `logs` are without the user, and with them.
double attack_score(const std::array<Interactions, 2>& logs, bool is_present,
                    const Options& options, Fault fault, uint64_t seed) {
  WatchedMechanism real(seed, fault);
  measure_alone(logs[is_present ? 1 : 0], options, real);
  WatchedMechanism other(seed, fault, &real.sightings);
  measure_alone(logs[is_present ? 0 : 1], options, other);
  double score = 0;
  for (size_t step = 0; step < real.sightings.size(); ++step) {
    const Sighting& seen = real.sightings[step];
    const auto miss = [&](const Sighting& guess, size_t place) {
      const double off = std::ldexp(seen.noisy[place] - guess.exact[place], -seen.scale.sigma_bits);
      return off * off / 2;
    };
    for (size_t place = 0; place < seen.noisy.size(); ++place) {
      score += miss(other.sightings[step], place) - miss(seen, place);
    }
  }
  return is_present ? score : -score;
}

/// A lower bound on epsilon at 99% confidence, from the attack's error rate.
double audited_epsilon(const Options& options, Fault fault, int32_t fits) {
  const auto items = static_cast<int32_t>(options.catalogue.value().size());
  const Interactions rows = test::planted_rows({.users = 350, .items = items, .mean_degree = 3});
  const std::array logs{rows, with_user(rows, first_items(items))};
  double errors = 0;
  for (int32_t seed = 0; seed < fits; ++seed) {
    const bool is_present = seed % 2 == 0;
    errors += (attack_score(logs, is_present, options, fault, seed) > 0) != is_present ? 1 : 0;
  }
  // Wilson's bound.
  constexpr double z = 2.33;
  const double most_errors =
      (errors + z * z / 2 + z * std::sqrt(errors * (fits - errors) / fits + z * z / 4)) /
      (fits + z * z);
  // No attack on a Gaussian mechanism errs less often than Phi(-mu / 2).
  double mu = 0;
  while (std::erfc((mu + 1e-3) / 2 / std::numbers::sqrt2) / 2 > most_errors) mu += 1e-3;
  double epsilon = 0;
  while (mu > 0 && delta_of(mu, epsilon + 0.01) > 1e-6) epsilon += 0.01;
  return epsilon;
}

class Audit : public testing::Test {
 protected:
  const Options options_{.epsilon = 4, .catalogue = numerals(24)};

  double bound_with(Fault fault, int32_t fits) {
    const double bound = audited_epsilon(options_, fault, fits);
    RecordProperty("epsilon_at_least", std::to_string(bound));
    return bound;
  }
};

TEST_F(Audit, FindsALowerBoundNearTheStatedEpsilonAndUnderIt) {
  const double bound = bound_with(Fault::none, 2000);
  EXPECT_LT(bound, options_.epsilon);
  EXPECT_GT(bound, options_.epsilon / 2);
}

TEST_F(Audit, CatchesHalfTheNoise) {
  EXPECT_GT(bound_with(Fault::half_noise, 300), options_.epsilon);
}

TEST_F(Audit, CatchesNoClipping) {
  EXPECT_GT(bound_with(Fault::no_clipping, 300), options_.epsilon);
}

}  // namespace
}  // namespace ratesynth::private_fit
