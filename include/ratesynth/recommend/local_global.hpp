#pragma once

#include <unordered_map>

#include "ratesynth/core/random.hpp"
#include "ratesynth/recommend/rating_predictor.hpp"
#include "ratesynth/recommend/similarities.hpp"

// The predictor of Anand and Bharadwaj (2011): (1 - alpha) local + alpha global, with alpha set
// from a measure of sparsity. docs/evaluation.md says which parts are reconstructed.

namespace ratesynth::recommend {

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
