#pragma once

#include "ratesynth/core/interactions.hpp"
#include "ratesynth/recommend/recommender.hpp"

namespace ratesynth::evaluate {

constexpr int32_t list_length = 10;

struct TopNScores {
  double precision = 0;
  double recall = 0;
  /// Against the best list possible for the user.
  double ndcg = 0;
  /// Against a hit at every place, as RecLab and so the paper have it.
  double ndcg_reclab = 0;

  bool operator==(const TopNScores&) const = default;
};

/// One user's scores. `list` has at most `list_length` items; `relevant` is sorted and not empty.
TopNScores score_list(std::span<const int32_t> list, std::span<const int32_t> relevant);

/// The means over the users who have a test item; zero if nobody has.
TopNScores score_recommender(recommend::Recommender& recommender, const Interactions& test);

/// In the order of `recommend::all_algorithms`.
using AllTopNScores = std::array<TopNScores, recommend::all_algorithms.size()>;

/// The paper's protocol: splits `rows`, then trains and scores every recommender.
AllTopNScores run_top_n(const Interactions& rows, uint64_t seed);

inline constexpr std::array<int32_t, 5> swept_factors{8, 16, 32, 64, 128};
using FactorSweep = std::array<TopNScores, swept_factors.size()>;

/// WRMF at each of `swept_factors`, on the split that `run_top_n` makes.
FactorSweep run_factor_sweep(const Interactions& rows, uint64_t seed);

}  // namespace ratesynth::evaluate
