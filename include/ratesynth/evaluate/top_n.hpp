#pragma once

#include "ratesynth/evaluate/splits.hpp"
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
TopNScores score_recommender(const recommend::Recommender& recommender, const Interactions& test);

/// The paper's split, over the items that occur.
Split top_n_split(const Interactions& rows, uint64_t seed);

/// Trains and scores each.
std::vector<TopNScores> run_top_n(std::span<const recommend::Algorithm> algorithms,
                                  const Split& split, uint64_t seed);

/// User KNN's precision for the outsiders with neighbours from `synthetic`, which was learnt from
/// the members and has as many users, over that with the members. Nothing if the latter is 0.
Figure transfer(const Halves& real, const Interactions& synthetic, uint64_t seed);

}  // namespace ratesynth::evaluate
