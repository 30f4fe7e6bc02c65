#pragma once

#include <array>
#include <string_view>

#include "ratesynth/core/interactions.hpp"

namespace ratesynth::recommend {

enum class Algorithm { random, popular, userknn, bprmf, wrmf, itemknn };

inline constexpr std::array all_algorithms{Algorithm::random,  Algorithm::popular,
                                           Algorithm::userknn, Algorithm::bprmf,
                                           Algorithm::wrmf,    Algorithm::itemknn};
/// The first so many are those of Monti, Rizzo and Morisio (2019).
constexpr size_t paper_algorithm_count = 5;

/// "userknn"
std::string_view key_of(Algorithm algorithm);
/// "User KNN"
std::string_view title_of(Algorithm algorithm);

/// A trained top-N recommender. It keeps a reference to its training rows, ignores their rating
/// values, and serves one thread.
class Recommender {
 public:
  virtual ~Recommender() = default;

  /// The best `count` items that `user` does not have, best first and ties by lowest index. Only
  /// items that were learnt from are offered, so there may be fewer. It is quickest for users in
  /// their order.
  virtual std::vector<int32_t> recommend(int64_t user, int32_t count) = 0;
};

/// The paper's have MyMediaLite's default parameters, as they did there.
std::unique_ptr<Recommender> train(Algorithm algorithm, const Interactions& training,
                                   uint64_t seed);

/// WRMF with any number of factors, and otherwise as `train` has it.
std::unique_ptr<Recommender> train_sized_wrmf(const Interactions& training, int32_t factors,
                                              uint64_t seed);

/// User KNN for the users of `training`, with neighbours from `neighbours`, which has the same
/// catalogue. When the two are one object, a user is not their own neighbour.
std::unique_ptr<Recommender> train_user_knn(const Interactions& training,
                                            const Interactions& neighbours);

}  // namespace ratesynth::recommend
