#include "ratesynth/recommend/local_global.hpp"

#include "ratesynth/recommend/item_counts.hpp"

namespace ratesynth::recommend {
namespace {

struct Vote {
  double similarity;
  /// Many users share one global similarity, since one weak link limits all paths through it.
  double local_similarity;
  int32_t user;
  double deviation;
};

/// The weighted mean deviation of the 30 most similar voters; 0 without any.
double tally(std::vector<Vote>& votes) {
  const auto heard = std::span(votes).first(std::min<size_t>(votes.size(), 30));
  std::ranges::partial_sort(votes, votes.begin() + std::ssize(heard), {}, [](const Vote& vote) {
    return std::tuple(-vote.similarity, -vote.local_similarity, vote.user);
  });
  double weighted = 0;
  double weights = 0;
  for (const Vote& vote : heard) {
    weighted += vote.similarity * vote.deviation;
    weights += vote.similarity;
  }
  return votes.empty() ? 0 : weighted / weights;
}

/// With nothing to take a share of, the data is as sparse as it can be.
double missing_share(int64_t part, int64_t whole) {
  return whole == 0 ? 1 : 1 - static_cast<double>(part) / static_cast<double>(whole);
}

std::vector<std::vector<double>> among(const Interactions& users, const LocalSimilarity& local) {
  std::vector<std::vector<double>> matrix;
  matrix.reserve(users.users());
  for (int64_t user = 0; user < users.users(); ++user) {
    matrix.push_back(local.to(users.row(user), users.row_values(user)));
  }
  return matrix;
}

/// `alpha` takes the user and the evidence.
RatingPredictor blended(Neighbourhoods& neighbourhoods, auto alpha) {
  return [&neighbourhoods, alpha](int64_t user, int32_t item) {
    const Evidence& evidence = neighbourhoods.evidence(user, item);
    // Rounding must not carry a blend past its two ends.
    const auto [lowest, highest] = std::minmax(evidence.local, evidence.global);
    return std::clamp(evidence.blend(alpha(user, evidence)), lowest, highest);
  };
}

}  // namespace

Neighbourhoods::Neighbourhoods(const KnownRatings& known, double threshold)
    : known_(known),
      threshold_(threshold),
      range_(std::ranges::minmax(known.all().values)),
      local_(known.training),
      global_(global_similarity(among(known.training, local_))),
      consulted_(known.given.users()) {
  for (int64_t user = 0; user < known.training.users(); ++user)
    training_means_.push_back(mean_of(known.training.row_values(user)));
  for (int64_t user = 0; user < known.given.users(); ++user)
    profiles_.push_back(profile_of(known.given.row(user), known.given.row_values(user)));
  const Interactions all = known.all();
  for (int64_t user = 0; user < all.users(); ++user)
    most_ratings_ = std::max(most_ratings_, all.degree(user));
  overall_sparsity_ = missing_share(all.size(), all.users() * std::ssize(items_in(all)));
}

Neighbourhoods::Profile Neighbourhoods::profile_of(std::span<const int32_t> items,
                                                   std::span<const float> ratings) const {
  Profile profile;
  profile.mean = mean_of(ratings);
  profile.ratings = std::ssize(ratings);
  profile.local = local_.to(items, ratings);
  profile.global = global_(profile.local);
  profile.local_neighbours =
      std::ranges::count_if(profile.local, [&](double value) { return value > threshold_; });
  return profile;
}

Evidence Neighbourhoods::consult(const Profile& user, int32_t item) const {
  const auto raters = local_.raters().row(item);
  const auto ratings = local_.raters().row_values(item);
  const auto predict_with = [&](const std::vector<double>& similarities) {
    std::vector<Vote> votes;
    votes.reserve(raters.size());
    for (size_t place = 0; place < raters.size(); ++place) {
      const int32_t rater = raters[place];
      if (similarities[rater] <= threshold_) continue;
      votes.push_back(
          {similarities[rater], user.local[rater], rater, ratings[place] - training_means_[rater]});
    }
    return std::pair(std::clamp<double>(user.mean + tally(votes), range_.min, range_.max),
                     std::ssize(votes));
  };
  const auto [local, local_voters] = predict_with(user.local);
  const auto [global, global_voters] = predict_with(user.global);
  return {
      local,
      global,
      {overall_sparsity_, missing_share(user.ratings, most_ratings_),
       missing_share(local_voters, global_voters), missing_share(local_voters, std::ssize(raters)),
       missing_share(local_voters, user.local_neighbours)}};
}

const Evidence& Neighbourhoods::evidence(int64_t active_user, int32_t item) {
  const auto [place, is_new] = consulted_[active_user].try_emplace(item);
  if (is_new) place->second = consult(profiles_[active_user], item);
  return place->second;
}

std::vector<Judged> Neighbourhoods::leave_one_out(int64_t active_user) const {
  const auto items = known_.given.row(active_user);
  const auto ratings = known_.given.row_values(active_user);
  std::vector<Judged> examples;
  if (items.size() < 2) return examples;
  // Moving the gap one place on changes one entry of the others.
  std::vector<int32_t> other_items(items.begin() + 1, items.end());
  std::vector<float> other_ratings(ratings.begin() + 1, ratings.end());
  for (size_t gap = 0; gap < items.size(); ++gap) {
    if (gap > 0) {
      other_items[gap - 1] = items[gap - 1];
      other_ratings[gap - 1] = ratings[gap - 1];
    }
    examples.push_back({consult(profile_of(other_items, other_ratings), items[gap]), ratings[gap]});
  }
  return examples;
}

RatingPredictor with_fixed_alpha(Neighbourhoods& neighbourhoods, double alpha) {
  return blended(neighbourhoods, [alpha](int64_t, const Evidence&) { return alpha; });
}

RatingPredictor with_sparsity(Neighbourhoods& neighbourhoods, Sparsity measure) {
  return blended(neighbourhoods, [measure](int64_t, const Evidence& evidence) {
    return evidence.sparsity[static_cast<size_t>(measure)];
  });
}

RatingPredictor with_unified_sparsity(Neighbourhoods& neighbourhoods, uint64_t seed) {
  std::vector<BySparsity> weights;
  for (int64_t user = 0; user < neighbourhoods.active_users(); ++user) {
    RandomStream random(seed, Purpose("unified sparsity"), user);
    weights.push_back(evolve_weights(neighbourhoods.leave_one_out(user), random));
  }
  return blended(neighbourhoods, [weights](int64_t user, const Evidence& evidence) {
    return evidence.unified(weights[user]);
  });
}

}  // namespace ratesynth::recommend
