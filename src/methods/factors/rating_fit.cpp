#include <cmath>
#include <numeric>

#include "methods/factors/fit_steps.hpp"
#include "ratesynth/core/fixed_point.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/core/random.hpp"

namespace ratesynth::methods::factors {
namespace {

using RatingSum = FixedPoint<22>;
constexpr int32_t leniency_trait = rating_factors;
constexpr int32_t spread_trait = rating_factors + 1;

/// One coefficient's sufficient statistics: with x its feature and y the residual without it, the
/// sums of x * x and of x * y.
struct Sums {
  double xx = 0;
  double xy = 0;
};

// Gibbs sampling, one coefficient at a time. Best-fitting coefficients would vary too little if
// shrunk and too much if not; samples vary as much as the truth, which is what generation needs.
class GibbsSampler {
 public:
  GibbsSampler(Collective& ranks, const Reference& reference, const Factorization& factorization,
               const Model& model, RatingFit& fit)
      : ranks_(ranks),
        node_(ranks),
        reference_(reference),
        rows_(reference.rows),
        embeddings_(factorization.embeddings),
        seed_(model.seed),
        first_rare_(model.first_rare_item()),
        rare_weight_(first_pooled_item(ranks, reference, model.floor) == first_rare_ ? 1 : 0),
        ratings_(fit.ratings),
        traits_(fit.traits) {
    ratings_.qualities = node_.zeros<float>(rows_.item_count);
    ratings_.factors.assign(embeddings_.size() * rating_factors, 0);
    traits_.assign(rows_.users() * rating_traits, 0);
    factor_variances_.fill(first_factor_variance);

    const std::vector<float> scores = level_scores(model.rating_scale);
    const int32_t factor_count = embeddings_.factor_count();
    for (int64_t user = 0; user < rows_.users(); ++user) {
      const float* user_vector = &factorization.user_vectors[user * factor_count];
      for (int64_t entry = rows_.offsets[user]; entry < rows_.offsets[user + 1]; ++entry) {
        const int32_t embedding = embeddings_.of_item[rows_.items[entry]];
        entry_embeddings_.push_back(static_cast<int16_t>(embedding));
        residuals_.push_back(scores[model.rating_scale.level_of(rows_.values[entry])]);
        affinities_.push_back(std::inner_product(user_vector, user_vector + factor_count,
                                                 &embeddings_.vectors[embedding * factor_count],
                                                 0.0F));
      }
    }
  }

  /// Collective. In the last sweep, qualities take their best values, to keep real item means.
  void sweep(bool last) {
    ++sweeps_;
    sample_trait(leniency_trait, leniency_variance_, [](int64_t) { return 1.0F; });
    leniency_variance_ = mean_square(leniency_trait);
    fit_affinity();
    for (int32_t factor = 0; factor < rating_factors; ++factor) {
      sample_trait(factor, 1, [&](int64_t entry) {
        return ratings_.factors[entry_embeddings_[entry] * rating_factors + factor];
      });
      sample_factor(factor);
    }
    sample_qualities(last);
    measure_noise();
  }

 private:
  float draw(Sums given, double prior_variance, double normal) const {
    const double precision = given.xx / noise_variance_ + 1 / prior_variance;
    return static_cast<float>(given.xy / noise_variance_ / precision +
                              normal / std::sqrt(precision));
  }

  static double floored(double variance) { return std::max(variance, 1e-4); }

  double mean_square(int32_t trait) const {
    int64_t sum = 0;
    for (size_t place = trait; place < traits_.size(); place += rating_traits) {
      sum += RatingSum::encode(traits_[place] * traits_[place]);
    }
    return floored(RatingSum::decode(reduce(ranks_, sum)) /
                   static_cast<double>(reference_.total_users));
  }

  template <class Feature>
  void sample_trait(int32_t trait, double prior_variance, Feature feature) {
    for (int64_t user = 0; user < rows_.users(); ++user) {
      float& value = traits_[user * rating_traits + trait];
      float xx = 0;
      float xy = 0;
      for (int64_t entry = rows_.offsets[user]; entry < rows_.offsets[user + 1]; ++entry) {
        xx += feature(entry) * feature(entry);
        xy += feature(entry) * residuals_[entry];
      }
      RandomStream random(seed_, Purpose("latent rating trait"), reference_.first_user + user,
                          sweeps_ * rating_traits + trait);
      const float before =
          std::exchange(value, draw({xx, xy + xx * value}, prior_variance, random.normal()));
      for (int64_t entry = rows_.offsets[user]; entry < rows_.offsets[user + 1]; ++entry) {
        residuals_[entry] += (before - value) * feature(entry);
      }
    }
  }

  /// Collective. Renews `count` coefficients that all ranks share. An entry has the feature
  /// `feature(user, entry)` for the one numbered `owner(entry)`, and `renew(number, given)`
  /// returns how much that one decreased. Those calls are split among the `renewers`.
  template <class Owner, class Feature, class Renew>
  void renew_shared(const NodeTables& renewers, int64_t count, Owner owner, Feature feature,
                    Renew renew) {
    const auto for_each_entry = [&](auto visit) {
      for (int64_t user = 0; user < rows_.users(); ++user) {
        for (int64_t entry = rows_.offsets[user]; entry < rows_.offsets[user + 1]; ++entry) {
          visit(entry, feature(user, entry));
        }
      }
    };
    NodeSums products(ranks_, 2 * count);
    for_each_entry([&](int64_t entry, float value) {
      const float scaled = value * static_cast<float>(RatingSum::scale);
      products.add(int64_t{2} * owner(entry), static_cast<int64_t>(scaled * value));
      products.add(int64_t{2} * owner(entry) + 1, static_cast<int64_t>(scaled * residuals_[entry]));
    });
    const LookupTable<int64_t> sums = products.finish();
    const LookupTable<float> decreases = renewers.tabulate(count, [&](int64_t number) {
      return renew(number, Sums{RatingSum::decode(sums[2 * number]),
                                RatingSum::decode(sums[2 * number + 1])});
    });
    for_each_entry(
        [&](int64_t entry, float value) { residuals_[entry] += decreases[owner(entry)] * value; });
  }

  /// Returns the decrease.
  float redraw(float& value, Sums given, double prior_variance, double normal) const {
    given.xy += given.xx * value;
    const float before = std::exchange(value, draw(given, prior_variance, normal));
    return before - value;
  }

  void fit_affinity() {
    renew_shared(
        {}, 1, [](int64_t) { return 0; },
        [&](int64_t, int64_t entry) { return affinities_[entry]; },
        [&](int64_t, Sums given) {
          auto affinity = static_cast<float>(ratings_.affinity);
          const float decrease = redraw(affinity, given, affinity_variance, 0);
          ratings_.affinity = affinity;
          return decrease;
        });
  }

  void sample_factor(int32_t factor) {
    RandomStream random(seed_, Purpose("latent rating factor"), factor, sweeps_);
    double squares = 0;
    renew_shared(
        {}, embeddings_.size(), [&](int64_t entry) { return entry_embeddings_[entry]; },
        [&](int64_t user, int64_t) { return traits_[user * rating_traits + factor]; },
        [&](int64_t embedding, Sums given) {
          float& value = ratings_.factors[embedding * rating_factors + factor];
          const float decrease = redraw(value, given, factor_variances_[factor], random.normal());
          squares += value * value;
          return decrease;
        });
    factor_variances_[factor] = floored(squares / embeddings_.size());
  }

  void sample_qualities(bool best) {
    const int64_t count = std::min<int64_t>(rows_.item_count, int64_t{first_rare_} + 1);
    const std::span qualities(ratings_.qualities);
    renew_shared(
        node_, count, [&](int64_t entry) { return std::min(rows_.items[entry], first_rare_); },
        [&](int64_t, int64_t entry) { return rows_.items[entry] < first_rare_ ? 1 : rare_weight_; },
        [&](int64_t item, Sums given) {
          RandomStream random(seed_, Purpose("latent quality"), item, sweeps_);
          const double normal = best && given.xx >= least_raters ? 0 : random.normal();
          const float decrease = redraw(qualities[item], given, quality_variance_, normal);
          if (item + 1 == count) std::ranges::fill(qualities.subspan(count), qualities[item]);
          return decrease;
        });
    const double squares =
        std::inner_product(qualities.begin(), qualities.begin() + count, qualities.begin(), 0.0);
    quality_variance_ = floored(squares / static_cast<double>(count));
  }

  void measure_noise() {
    int64_t total = 0;
    for (int64_t user = 0; user < rows_.users(); ++user) {
      const auto own = std::span(residuals_).subspan(rows_.offsets[user], rows_.degree(user));
      const double squares = std::inner_product(own.begin(), own.end(), own.begin(), 0.0F);
      total += RatingSum::encode(squares);
      const double ratio =
          (squares / noise_variance_ + prior_ratings) / (rows_.degree(user) + prior_ratings);
      traits_[user * rating_traits + spread_trait] = static_cast<float>(portable_log(ratio) / 2);
    }
    noise_variance_ = floored(RatingSum::decode(reduce(ranks_, total)) /
                              static_cast<double>(reference_.total_interactions));
    ratings_.noise = std::sqrt(noise_variance_);
  }

  Collective& ranks_;
  NodeTables node_;
  const Reference& reference_;
  const Interactions& rows_;
  const Embeddings& embeddings_;
  uint64_t seed_;
  /// The rare items share one quality, which nothing informs if too few users have them.
  int32_t first_rare_;
  float rare_weight_;
  RatingModel& ratings_;
  std::vector<float>& traits_;

  // For each of this rank's ratings.
  std::vector<int16_t> entry_embeddings_;
  std::vector<float> affinities_;
  std::vector<float> residuals_;

  uint32_t sweeps_ = 0;
  double noise_variance_ = first_noise_variance;
  double leniency_variance_ = first_bias_variance;
  double quality_variance_ = first_bias_variance;
  std::array<double, rating_factors> factor_variances_{};
};

}  // namespace

std::vector<float> level_scores(const model::RatingScale& scale) {
  const auto total =
      static_cast<double>(std::accumulate(scale.counts.begin(), scale.counts.end(), int64_t{0}));
  std::vector<float> scores;
  double below = 0;
  double variance = 0;
  for (const int64_t count : scale.counts) {
    const double share = static_cast<double>(count) / total;
    const double score = below + share / 2 - 0.5;
    scores.push_back(static_cast<float>(score));
    variance += share * score * score;
    below += share;
  }
  for (float& score : scores) score /= static_cast<float>(std::sqrt(std::max(variance, 1e-4)));
  return scores;
}

RatingFit fit_ratings(Collective& ranks, const Reference& reference,
                      const Factorization& factorization, const Model& model, Log& log) {
  RatingFit fit;
  GibbsSampler sampler(ranks, reference, factorization, model, fit);
  for (int32_t sweep = 1; sweep <= gibbs_sweeps; ++sweep) {
    sampler.sweep(sweep == gibbs_sweeps);
    log.progress(sweep, gibbs_sweeps, "passes");
  }
  return fit;
}

}  // namespace ratesynth::methods::factors
