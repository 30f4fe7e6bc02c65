#include "ratesynth/evaluate/rating_protocol.hpp"

#include <cmath>
#include <set>

#include "ratesynth/evaluate/splits.hpp"
#include "ratesynth/recommend/local_global.hpp"

namespace ratesynth::evaluate {
namespace {

/// As in the paper, this alpha is chosen on the very ratings it is scored on.
RatingErrors best_fixed_alpha(recommend::Neighbourhoods& neighbourhoods,
                              const Interactions& hidden) {
  std::array<RatingErrors, 11> errors;
  for (size_t tenths = 0; tenths < errors.size(); ++tenths) {
    const double alpha = static_cast<double>(tenths) / 10;
    errors[tenths] = score_predictor(with_fixed_alpha(neighbourhoods, alpha), hidden);
  }
  return std::ranges::min(errors, {}, &RatingErrors::mae);
}

ErrorsByPredictor score_all_predictors(const RatingTrial& trial, double threshold, uint64_t seed) {
  using recommend::Sparsity;
  recommend::Neighbourhoods neighbourhoods(trial.known, threshold);
  const auto score = [&](const recommend::RatingPredictor& predictor) {
    return score_predictor(predictor, trial.hidden);
  };
  return {score(train_user_mean(trial.known)),
          score(train_item_mean(trial.known)),
          score(train_biased_mf(trial.known, seed)),
          score(with_fixed_alpha(neighbourhoods, 0.5)),
          best_fixed_alpha(neighbourhoods, trial.hidden),
          score(with_sparsity(neighbourhoods, Sparsity::os)),
          score(with_sparsity(neighbourhoods, Sparsity::uss)),
          score(with_sparsity(neighbourhoods, Sparsity::lgr)),
          score(with_sparsity(neighbourhoods, Sparsity::uis1)),
          score(with_sparsity(neighbourhoods, Sparsity::uis2)),
          score(with_unified_sparsity(neighbourhoods, seed))};
}

ErrorsByPredictor mean_errors(std::vector<ErrorsByPredictor> samples) {
  std::erase_if(samples, std::ranges::empty);
  ErrorsByPredictor means(samples.empty() ? 0 : rating_predictors.size());
  const auto count = static_cast<double>(samples.size());
  for (const ErrorsByPredictor& sample : samples) {
    for (size_t predictor = 0; predictor < means.size(); ++predictor) {
      means[predictor].mae += sample[predictor].mae / count;
      means[predictor].rmse += sample[predictor].rmse / count;
    }
  }
  return means;
}

}  // namespace

RatingErrors score_predictor(const recommend::RatingPredictor& predictor,
                             const Interactions& hidden) {
  RatingErrors sum;
  for (int64_t user = 0; user < hidden.users(); ++user) {
    double absolute = 0;
    double squared = 0;
    for (int64_t entry = hidden.offsets[user]; entry < hidden.offsets[user + 1]; ++entry) {
      const double error = predictor(user, hidden.items[entry]) - hidden.values[entry];
      absolute += std::abs(error);
      squared += error * error;
    }
    sum.mae += absolute / hidden.degree(user);
    sum.rmse += std::sqrt(squared / hidden.degree(user));
  }
  const auto users = static_cast<double>(hidden.users());
  return {sum.mae / users, sum.rmse / users};
}

RatingTrial draw_trial(const Interactions& rows, int32_t given, uint64_t seed) {
  constexpr int64_t sampled_users = 300;
  const Interactions sample =
      without_unused_items({rows_of(rows, random_users(rows.users(), sampled_users, seed))}).rows;
  const int64_t active_users = sample.users() / 3;

  RatingTrial trial;
  auto& [training, revealed] = trial.known;
  training.item_count = revealed.item_count = trial.hidden.item_count = sample.item_count;
  training.add_rows(sample, {active_users, sample.users()});
  for (int64_t user = 0; user < active_users; ++user) {
    if (sample.degree(user) <= given) continue;
    std::vector<uint8_t> is_given(sample.degree(user));
    std::fill_n(is_given.begin(), given, 1);
    RandomStream(seed, Purpose("given ratings"), user).shuffle(std::span(is_given));
    for (size_t place = 0; place < is_given.size(); ++place) {
      Interactions& part = is_given[place] != 0 ? revealed : trial.hidden;
      part.items.push_back(sample.row(user)[place]);
      part.values.push_back(sample.row_values(user)[place]);
    }
    revealed.offsets.push_back(std::ssize(revealed.items));
    trial.hidden.offsets.push_back(std::ssize(trial.hidden.items));
  }
  return trial;
}

std::vector<ErrorsByPredictor> run_rating_protocol(Interactions rows,
                                                   const RatingProtocol& protocol) {
  for (float& rating : rows.values) rating = protocol.round_to_whole ? std::round(rating) : rating;
  std::vector<ErrorsByPredictor> errors;
  for (const int32_t given : given_counts) {
    std::vector<ErrorsByPredictor> samples;
    for (int32_t sample = 0; sample < protocol.samples; ++sample) {
      const uint64_t seed = RandomStream(protocol.seed, Purpose("rating sample"), sample).bits();
      const RatingTrial trial = draw_trial(rows, given, seed);
      if (trial.hidden.users() > 0)
        samples.push_back(score_all_predictors(trial, protocol.similarity_threshold, seed));
    }
    errors.push_back(mean_errors(samples));
  }
  errors.push_back(mean_errors(errors));
  return errors;
}

RatingBins rating_bins(std::span<const float> real_ratings) {
  constexpr int most_rating_bins = 20;
  const Values levels = values_of(std::set(real_ratings.begin(), real_ratings.end()));
  if (levels.size() <= most_rating_bins) return {levels};
  const auto is_whole = [](double level) { return level == std::round(level); };
  return {equal_bins(levels.front(), levels.back(), most_rating_bins),
          levels.back() - levels.front() >= 10 && !std::ranges::all_of(levels, is_whole)};
}

}  // namespace ratesynth::evaluate
