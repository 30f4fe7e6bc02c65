#include <cmath>
#include <numeric>

#include "methods/factors/fit_steps.hpp"
#include "methods/factors/rater.hpp"
#include "ratesynth/core/random.hpp"
#include "ratesynth/methods/factor_model.hpp"
#include "ratesynth/model/trial_users.hpp"

namespace ratesynth::methods::factors {
namespace {

/// This rank's share of a trial's ratings, as score bins.
std::vector<float> trial_scores(const Collective& ranks, const Model& model,
                                const SamplerMaker& make_sampler) {
  std::vector<float> bins(score_bins);
  std::iota(bins.begin(), bins.end(), 0.0F);
  const auto sampler = make_sampler(bins, random_key(model.seed, Purpose("latent trials"), 1)[0]);
  std::vector<float> scores;
  model::TrialUsers(model, rating_trial_interactions)
      .draw(ranks, *sampler, 0, [&](const Interactions& rows) {
        scores.insert(scores.end(), rows.values.begin(), rows.values.end());
      });
  return scores;
}

struct CutScores {
  std::vector<int32_t> cuts;
  /// The covariance of the level scores that the cuts give with the signal, in bins.
  double covariance = 0;
};

/// Collective. Cuts the scores signal + gain * (noisy - signal) at the real histogram's quantiles.
CutScores cut_scores(Collective& ranks, const model::RatingScale& scale,
                     std::span<const float> signals, std::span<const float> noisy, float gain) {
  // How many scores fall in each bin, and then the sum of their signals.
  std::vector<int64_t> sums(2 * score_bins);
  for (size_t entry = 0; entry < signals.size(); ++entry) {
    // The sampler rounded down, so the score lay in the middle of its bin on average.
    const float score = signals[entry] + gain * (noisy[entry] - signals[entry]) + 0.5F;
    const int32_t bin = std::clamp(static_cast<int32_t>(score), 0, score_bins - 1);
    ++sums[bin];
    sums[score_bins + bin] += static_cast<int64_t>(signals[entry]);
  }
  ranks.allreduce(sums, Reduction::sum);
  const auto total_of = [](auto begin, auto end) {
    return static_cast<double>(std::accumulate(begin, end, int64_t{0}));
  };
  const double count = total_of(sums.begin(), sums.begin() + score_bins);
  const double mean_signal = total_of(sums.begin() + score_bins, sums.end()) / count;
  const double trial_per_real = count / total_of(scale.counts.begin(), scale.counts.end());

  const std::vector<float> scores = level_scores(scale);
  CutScores result;
  double room = static_cast<double>(scale.counts[0]) * trial_per_real;
  for (int32_t bin = 0; bin < score_bins; ++bin) {
    const auto in_bin = static_cast<double>(sums[bin]);
    while (room < in_bin / 2 && result.cuts.size() + 1 < scores.size()) {
      result.cuts.push_back(bin);
      room += static_cast<double>(scale.counts[result.cuts.size()]) * trial_per_real;
    }
    room -= in_bin;
    result.covariance += scores[result.cuts.size()] *
                         (static_cast<double>(sums[score_bins + bin]) - in_bin * mean_signal) /
                         count;
  }
  result.cuts.resize(scores.size() - 1, score_bins);
  return result;
}

/// Collective.
double variance_of(Collective& ranks, std::span<const float> bins) {
  std::array<int64_t, 3> sums{std::ssize(bins), 0, 0};
  for (const float bin : bins) {
    sums[1] += static_cast<int64_t>(bin);
    sums[2] += static_cast<int64_t>(bin) * static_cast<int64_t>(bin);
  }
  ranks.allreduce(sums, Reduction::sum);
  const double mean = static_cast<double>(sums[1]) / static_cast<double>(sums[0]);
  return static_cast<double>(sums[2]) / static_cast<double>(sums[0]) - mean * mean;
}

}  // namespace

void calibrate_ratings(Collective& ranks, const Model& model, RatingModel& ratings,
                       const SamplerMaker& make_sampler) {
  ratings.cuts.resize(score_bins - 1);
  std::iota(ratings.cuts.begin(), ratings.cuts.end(), 1);
  const std::vector<float> noisy = trial_scores(ranks, model, make_sampler);
  const double noise = std::exchange(ratings.noise, 0);
  const std::vector<float> signals = trial_scores(ranks, model, make_sampler);

  // Real level scores rise one for one with the signal. Rounding to levels is noise of its own, so
  // synthetic ones do that only with less noise in the score than the fit found.
  const double wanted_covariance = variance_of(ranks, signals) / bins_per_deviation;
  float low = least_noise_gain;
  float high = most_noise_gain;
  float gain = 0;
  CutScores cut;
  for (int32_t halving = 0; halving < noise_gain_halvings; ++halving) {
    gain = (low + high) / 2;
    cut = cut_scores(ranks, model.rating_scale, signals, noisy, gain);
    (cut.covariance > wanted_covariance ? low : high) = gain;
  }
  ratings.noise = noise * gain;
  ratings.cuts = std::move(cut.cuts);
}

}  // namespace ratesynth::methods::factors
