#include "ratesynth/evaluate/findings.hpp"

#include <cmath>
#include <numeric>

namespace ratesynth::evaluate {
namespace {

std::optional<double> average(const std::vector<double>& values) {
  if (values.empty()) return std::nullopt;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::optional<double> mean_distance_from_one(std::vector<double> ratios) {
  for (double& value : ratios) value = std::abs(value - 1);
  return average(ratios);
}

/// Hits are counts, so the variance of their difference is about their sum.
bool differ_clearly(double better, double worse, double users) {
  const double hits_a_unit = users * list_length;
  return better > 1.1 * worse &&
         (better - worse) * hits_a_unit > 2 * std::sqrt((better + worse) * hits_a_unit);
}

}  // namespace

Measure top_n_measure(size_t recommender, double TopNScores::*metric) {
  return [=](const Run& run) { return run.top_n[recommender].*metric; };
}

Measure shape_measure(double Shape::*field) {
  return [=](const Run& run) { return run.shape.*field; };
}

Measure factor_measure(size_t size, double TopNScores::*metric) {
  return [=](const Run& run) {
    return run.factor_sweep ? std::optional((*run.factor_sweep)[size].*metric) : std::nullopt;
  };
}

Measure time_split_measure(size_t recommender, double TopNScores::*metric) {
  return [=](const Run& run) {
    return run.time_split ? std::optional((*run.time_split)[recommender].*metric) : std::nullopt;
  };
}

Measure error_measure(size_t predictor, double RatingErrors::*metric, std::optional<size_t> given) {
  return [=](const Run& run) {
    std::vector<double> errors;
    for (size_t index = 0; index < given_counts.size(); ++index) {
      if (run.rating_errors[index] && given.value_or(index) == index) {
        errors.push_back((*run.rating_errors[index])[predictor].*metric);
      }
    }
    return average(errors);
  };
}

std::optional<Estimate> Findings::estimate(const Measure& measure) const {
  std::vector<double> values;
  for (const Run& run : runs) {
    if (const auto value = measure(run)) values.push_back(*value);
  }
  if (values.empty()) return std::nullopt;
  Estimate result{*average(values), std::nullopt};
  if (values.size() > 1) {
    double squares = 0;
    for (const double value : values) squares += (value - result.mean) * (value - result.mean);
    result.spread = std::sqrt(squares / static_cast<double>(values.size() - 1));
  }
  return result;
}

std::optional<double> Findings::mean(const Measure& measure) const {
  const auto found = estimate(measure);
  return found ? std::optional(found->mean) : std::nullopt;
}

double Findings::precision(size_t recommender) const {
  return mean(top_n_measure(recommender)).value_or(0);
}

int32_t Agreement::clear_pairs_kept() const {
  return clear_pairs - static_cast<int32_t>(clear_pairs_lost.size());
}

std::optional<double> Agreement::gap() const { return mean_distance_from_one(ratios); }

Agreement agreement(const Findings& dataset, const Findings& reference) {
  const double users = scored_users_of(reference);
  Agreement result;
  for (size_t first = 0; first < recommend::paper_algorithm_count; ++first) {
    if (recommend::all_algorithms[first] != recommend::Algorithm::random &&
        reference.precision(first) > 0) {
      result.ratios.push_back(dataset.precision(first) / reference.precision(first));
    }
    for (size_t second = 0; second < first; ++second) {
      const auto real_order = reference.precision(first) <=> reference.precision(second);
      const bool kept = (dataset.precision(first) <=> dataset.precision(second)) == real_order;
      ++result.pairs;
      result.pairs_kept += kept ? 1 : 0;
      const auto [better, worse] =
          std::is_gt(real_order) ? std::pair(first, second) : std::pair(second, first);
      if (!differ_clearly(reference.precision(better), reference.precision(worse), users)) continue;
      ++result.clear_pairs;
      if (!kept) result.clear_pairs_lost.emplace_back(better, worse);
    }
  }
  return result;
}

std::vector<double> ratios_to_real(const Findings& dataset, const Findings& reference,
                                   const std::vector<Measure>& measures) {
  std::vector<double> ratios;
  for (const Measure& measure : measures) {
    const double real = reference.mean(measure).value_or(0);
    if (const auto value = dataset.mean(measure); value && real > 0)
      ratios.push_back(*value / real);
  }
  return ratios;
}

std::vector<double> precision_ratios(const Findings& dataset, const Findings& reference) {
  std::vector<Measure> measures;
  for (size_t index = 0; index < recommend::all_algorithms.size(); ++index) {
    if (recommend::all_algorithms[index] != recommend::Algorithm::random) {
      measures.push_back(top_n_measure(index));
    }
  }
  return ratios_to_real(dataset, reference, measures);
}

std::vector<double> factor_ratios(const Findings& dataset, const Findings& reference) {
  std::vector<Measure> measures(swept_factors.size());
  for (size_t size = 0; size < measures.size(); ++size) measures[size] = factor_measure(size);
  return ratios_to_real(dataset, reference, measures);
}

std::vector<double> hit_rate_ratios(const Findings& dataset, const Findings& reference) {
  return ratios_to_real(
      dataset, reference,
      {order_measure(&OrderShape::hit_rate), order_measure(&OrderShape::shuffled_hit_rate)});
}

std::optional<size_t> best_size(const Findings& dataset) {
  std::optional<size_t> best;
  double highest = 0;
  for (size_t size = 0; size < swept_factors.size(); ++size) {
    const double precision = dataset.mean(factor_measure(size)).value_or(0);
    if (precision > highest) best = size;
    highest = std::max(highest, precision);
  }
  return best;
}

std::optional<double> realism_gap(const Findings& dataset, const Findings& reference) {
  std::vector<double> ratios = precision_ratios(dataset, reference);
  std::ranges::copy(hit_rate_ratios(dataset, reference), std::back_inserter(ratios));
  if (const auto transfer = dataset.mean(&Run::transfer)) ratios.push_back(*transfer);
  if (const auto gap = mean_distance_from_one(factor_ratios(dataset, reference))) {
    ratios.push_back(1 + *gap);
  }
  return mean_distance_from_one(ratios);
}

double scored_users_of(const Findings& dataset) {
  const auto rounded = [&](double Shape::*field) {
    return std::llround(dataset.mean(shape_measure(field)).value_or(0));
  };
  return static_cast<double>(scored_users(rounded(&Shape::users), rounded(&Shape::items)));
}

std::optional<double> widest_error_gap(const Findings& dataset, const Findings& reference) {
  std::optional<double> widest;
  for (size_t given = 0; given < given_counts.size(); ++given) {
    for (size_t predictor = 0; predictor < rating_predictors.size(); ++predictor) {
      for (const auto metric : {&RatingErrors::mae, &RatingErrors::rmse}) {
        const Measure measure = error_measure(predictor, metric, given);
        const double real = reference.mean(measure).value_or(0);
        const auto error = dataset.mean(measure);
        if (error && real > 0) widest = std::max(widest.value_or(0), std::abs(*error / real - 1));
      }
    }
  }
  return widest;
}

double sweep_cost(const Findings& dataset, const Findings& reference) {
  return agreement(dataset, reference).gap().value_or(0) +
         2 * dataset.mean(&Run::copied_at_scale).value_or(0);
}

}  // namespace ratesynth::evaluate
