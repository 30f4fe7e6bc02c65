#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "ratesynth/core/events.hpp"
#include "ratesynth/core/interactions.hpp"

namespace ratesynth::recommend {

/// Gives the best `count` items that `user` does not have, best first and ties by lowest index.
/// Only items that were learnt from are offered, so there may be fewer. It is quickest for users in
/// their order. It keeps a reference to its training rows, ignores their ratings, and serves one
/// thread.
using Recommender = std::function<std::vector<int32_t>(int64_t user, int32_t count)>;

Recommender train_random(const Interactions& training, uint64_t seed);
Recommender train_most_popular(const Interactions& training, uint64_t seed);
/// An item scores the summed cosine of those of the 80 nearest users who have it.
Recommender train_user_knn(const Interactions& training, uint64_t seed);
/// The same with neighbours from other users, who have the same catalogue.
Recommender train_user_knn_on(const Interactions& training, const Interactions& neighbours);
/// An item scores the sum of its similarities to the user's items. A similarity is the shared
/// users, each weighted by 1 / degree, over the root of the two items' counts. No neighbour is cut.
Recommender train_item_knn(const Interactions& training, uint64_t seed);
/// Bayesian personalised ranking (Rendle et al. 2009), by stochastic gradient descent.
Recommender train_bprmf(const Interactions& training, uint64_t seed);
/// Weighted regularised factorization (Hu, Koren and Volinsky 2008), by alternating least squares.
Recommender train_wrmf(const Interactions& training, uint64_t seed);
/// WRMF with any number of factors. Four `steps` in each sweep come close to an exact solve.
Recommender train_sized_wrmf(const Interactions& training, int32_t factors, uint64_t seed,
                             int steps = 1);

/// As a `Recommender`, but it offers only items that have followed one of the history's last 3.
using NextItem =
    std::function<std::vector<int32_t>(std::span<const int32_t> history, int32_t count)>;
/// Counts which item follows which within 3 steps, weighted by 1 / step, and scores from the last 3
/// items in the same way. With `offers_repeats`, an item of the history may be recommended again.
NextItem train_next_item(const Events& training, bool offers_repeats);

struct Algorithm {
  std::string_view key;
  std::string_view title;
  Recommender (*train)(const Interactions& training, uint64_t seed);
};

inline constexpr Algorithm most_popular{"popular", "Most Popular", train_most_popular};
inline constexpr Algorithm user_knn{"userknn", "User KNN", train_user_knn};
inline constexpr Algorithm item_knn{"itemknn", "Item KNN", train_item_knn};
inline constexpr std::array all_algorithms{Algorithm{"random", "Random", train_random},
                                           most_popular,
                                           user_knn,
                                           Algorithm{"bprmf", "BPRMF", train_bprmf},
                                           Algorithm{"wrmf", "WRMF", train_wrmf},
                                           item_knn};
/// The first so many are those of Monti, Rizzo and Morisio (2019), with MyMediaLite's defaults.
constexpr size_t paper_algorithm_count = 5;

}  // namespace ratesynth::recommend
