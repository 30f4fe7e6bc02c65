#pragma once

#include <functional>
#include <string>

#include "ratesynth/evaluate/distributions.hpp"
#include "ratesynth/evaluate/rating_protocol.hpp"
#include "ratesynth/evaluate/sequences.hpp"
#include "ratesynth/evaluate/top_n.hpp"

namespace ratesynth::evaluate {

/// What one repeat measures of one dataset. Plain bytes; what does not apply is empty.
struct Run {
  AllTopNScores top_n;
  /// It costs as much as all the rest, so only the first repeat has it.
  std::optional<FactorSweep> factor_sweep;
  Shape shape;

  std::optional<double> clusters;
  std::optional<double> single_user_clusters;
  Curve cluster_sizes;

  /// Shares of the distinctive users: among as many synthetic users as real, and among more.
  std::optional<double> copied;
  std::optional<double> copied_at_scale;
  std::optional<double> membership_auc;
  std::optional<double> rare_pair_auc;
  std::optional<double> transfer;

  std::optional<RatingShape> ratings;
  ErrorsByGiven rating_errors;

  std::optional<OrderShape> order;
  std::optional<double> next_item_transfer;
  std::optional<TimeShape> times;
  std::optional<TimeSplitScores> time_split;
};

struct Estimate {
  double mean = 0;
  /// The standard deviation over the repeats, if there are two.
  std::optional<double> spread;
};

using Measure = std::function<std::optional<double>(const Run&)>;

Measure top_n_measure(size_t recommender, double TopNScores::*metric = &TopNScores::precision);
Measure factor_measure(size_t size, double TopNScores::*metric = &TopNScores::precision);
Measure time_split_measure(size_t recommender, double TopNScores::*metric = &TopNScores::precision);
Measure shape_measure(double Shape::*field);

/// A field of a part that a run may lack.
template <class Part, class Value>
Measure part_measure(std::optional<Part> Run::*part, Value Part::*field) {
  return [=](const Run& run) {
    return run.*part ? std::optional<double>((*(run.*part)).*field) : std::nullopt;
  };
}
Measure rating_measure(auto RatingShape::*field) { return part_measure(&Run::ratings, field); }
Measure order_measure(auto OrderShape::*field) { return part_measure(&Run::order, field); }
Measure time_measure(auto TimeShape::*field) { return part_measure(&Run::times, field); }
/// Without `given`, the mean over those that were measured.
Measure error_measure(size_t predictor, double RatingErrors::*metric,
                      std::optional<size_t> given = {});

/// All the repeats of one dataset.
struct Findings {
  /// Empty for the reference and the baseline.
  std::string method;
  /// A fit may end with fewer.
  std::optional<int32_t> asked_clusters;
  /// The recipe's.
  std::string options;
  std::vector<Run> runs;
  /// How many synthetic users `Run::copied_at_scale` is about.
  int64_t audited_users = 0;
  /// With variants of each item: among how many users recommenders were scored on them.
  int64_t variant_users = 0;
  /// Whether the dataset is dense only among more users than that.
  bool too_large_to_score = false;
  /// Why a dispensable recipe has no runs.
  std::string failure;

  /// Over the runs that have the measure; nothing if none has.
  std::optional<Estimate> estimate(const Measure& measure) const;
  std::optional<double> mean(const Measure& measure) const;
  double precision(size_t recommender) const;
};

/// How well a dataset keeps the reference's comparison of the paper's recommenders, by mean
/// precision.
struct Agreement {
  int32_t pairs = 0;
  int32_t pairs_kept = 0;
  /// Those that differ on the real data by more than 10% and by more than chance.
  int32_t clear_pairs = 0;
  /// Indices of recommenders, the really better one first.
  std::vector<std::pair<size_t, size_t>> clear_pairs_lost;
  /// Precision over the real one, for each recommender but Random that has a real hit.
  std::vector<double> ratios;

  int32_t clear_pairs_kept() const;
  /// The mean distance of the ratios from 1.
  std::optional<double> gap() const;
};

Agreement agreement(const Findings& dataset, const Findings& reference);

/// The measure over the real one, for each of `measures` that the dataset has and is not 0 there.
std::vector<double> ratios_to_real(const Findings& dataset, const Findings& reference,
                                   const std::vector<Measure>& measures);
/// For the precision of every recommender but Random.
std::vector<double> precision_ratios(const Findings& dataset, const Findings& reference);
/// For WRMF's precision at each size.
std::vector<double> factor_ratios(const Findings& dataset, const Findings& reference);
/// For the next-item hit rate, in order and shuffled.
std::vector<double> hit_rate_ratios(const Findings& dataset, const Findings& reference);

/// The place in `swept_factors` of the highest precision; nothing without a hit.
std::optional<size_t> best_size(const Findings& dataset);

/// The mean distance from 1 of the precision ratios, the hit rate ratios and transfer, with the
/// factor ratios counting as one more.
std::optional<double> realism_gap(const Findings& dataset, const Findings& reference);

/// How many users the recommenders' scores are over, at most.
double scored_users_of(const Findings& dataset);

/// The furthest that a predictor's MAE or RMSE lies from the real one, as a share of that.
std::optional<double> widest_error_gap(const Findings& dataset, const Findings& reference);

/// What the sweep minimises: the precision gap plus twice the share of users copied at scale.
double sweep_cost(const Findings& dataset, const Findings& reference);

}  // namespace ratesynth::evaluate
