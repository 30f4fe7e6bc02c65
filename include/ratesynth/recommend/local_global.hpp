#pragma once

#include <unordered_map>

#include "ratesynth/core/random.hpp"
#include "ratesynth/recommend/rating_predictor.hpp"

// The predictor of Anand and Bharadwaj (2011): (1 - alpha) local + alpha global, with alpha set
// from a measure of sparsity. The similarities are those of Luo, Niu, Shen and Ullrich (2008).
// docs/evaluation.md says which parts are reconstructed.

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

/// With L and G the user's local and global neighbours who rated the item, each is 1 less a share:
/// OS, the known ratings of all users x items; USS, the user's ratings of the most that anyone has;
/// LGR, L of G; UIS1, L of the item's raters; UIS2, L of all the user's local neighbours.
enum class Sparsity { os, uss, lgr, uis1, uis2 };

/// A number in [0, 1] for each `Sparsity`.
using BySparsity = std::array<double, 5>;

/// What the neighbours of one user say about one item.
struct Evidence {
  double local = 0;
  double global = 0;
  BySparsity sparsity{};

  double blend(double alpha) const { return (1 - alpha) * local + alpha * global; }
  /// The unified measure, for weights that sum to 1.
  double unified(const BySparsity& weights) const;
};

struct Judged {
  Evidence evidence;
  double rating = 0;
};

/// The work that every way to set alpha shares. It keeps a reference to the ratings.
class Neighbourhoods {
 public:
  /// A neighbour is a training user whose similarity is above `threshold`, which is at least 0.
  Neighbourhoods(const KnownRatings& known, double threshold);

  const Evidence& evidence(int64_t active_user, int32_t item);
  /// Each of the user's given ratings, with the evidence that their others give about it.
  std::vector<Judged> leave_one_out(int64_t active_user) const;
  int64_t active_users() const { return known_.given.users(); }

 private:
  struct Profile {
    double mean = 0;
    int64_t ratings = 0;
    int64_t local_neighbours = 0;
    std::vector<double> local;
    std::vector<double> global;
  };

  Profile profile_of(std::span<const int32_t> items, std::span<const float> ratings) const;
  Evidence consult(const Profile& user, int32_t item) const;

  const KnownRatings& known_;
  double threshold_;
  std::ranges::minmax_result<float> range_;
  LocalSimilarity local_;
  GlobalSimilarity global_;
  std::vector<double> training_means_;
  double overall_sparsity_ = 0;
  int32_t most_ratings_ = 0;
  std::vector<Profile> profiles_;
  std::vector<std::unordered_map<int32_t, Evidence>> consulted_;
};

/// The weights of the unified measure with the least absolute error on `examples`, as far as a
/// real-valued genetic algorithm finds them.
BySparsity evolve_weights(std::span<const Judged> examples, RandomStream& random);

RatingPredictor with_fixed_alpha(Neighbourhoods& neighbourhoods, double alpha);
RatingPredictor with_sparsity(Neighbourhoods& neighbourhoods, Sparsity measure);
/// UMS: each user's weights are evolved on their given ratings.
RatingPredictor with_unified_sparsity(Neighbourhoods& neighbourhoods, uint64_t seed);

}  // namespace ratesynth::recommend
