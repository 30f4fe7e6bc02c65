#pragma once

#include <functional>

#include "ratesynth/core/interactions.hpp"

// The local and global user similarities of Luo, Niu, Shen and Ullrich (2008).

namespace ratesynth::recommend {

/// The cosine of two users' surprisals over the items both rated, times min(those items, 30) / 30.
class LocalSimilarity {
 public:
  explicit LocalSimilarity(const Interactions& training);

  /// sign(r - m) (ln 2b + |r - m| / b): how unexpected a rating r is under a Laplace law with the
  /// mean m and the mean absolute deviation b of the item's training ratings. It must have one.
  double surprisal(int32_t item, float rating) const;
  /// The similarity of a user with these ratings to each training user.
  std::vector<double> to(std::span<const int32_t> items, std::span<const float> ratings) const;
  /// The training ratings by item.
  const Interactions& raters() const { return raters_; }

 private:
  struct Laplace {
    double mean = 0;
    double scale = 0;
    double log_of_twice_scale = 0;
  };

  Interactions raters_;
  std::vector<Laplace> laws_;
  /// One for each entry of `raters_`.
  std::vector<double> surprisals_;
};

/// From a further user's local similarities to the training users, their global ones: the highest,
/// over all paths, of the lowest local similarity on the path, or 0 where no path is positive.
using GlobalSimilarity = std::function<std::vector<double>(std::vector<double> local)>;
/// From the symmetric matrix of the training users' local similarities.
GlobalSimilarity global_similarity(const std::vector<std::vector<double>>& among_training);

}  // namespace ratesynth::recommend
