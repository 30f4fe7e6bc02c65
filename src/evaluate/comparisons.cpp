#include "evaluate/comparisons.hpp"

#include <fmt/format.h>

#include <cmath>

namespace ratesynth::evaluate {
namespace {

double hits_at(double precision, const Findings& real) {
  const auto count = [&](const char* key) { return std::llround(real.mean(key).value_or(0)); };
  return precision * list_length *
         static_cast<double>(scored_users(count("users"), count("items")));
}

}  // namespace

std::string entry_key(std::string_view list, std::string_view label, std::string_view value) {
  return fmt::format(R"({}/{{"{}":{}}})", list, label, value);
}

std::string algorithm_key(size_t index) {
  return entry_key(index < recommend::paper_algorithm_count ? "top_n" : "further_top_n",
                   "recommender", fmt::format("{:?}", recommend::all_algorithms[index].key));
}

Values gaps_to_real(const Keys& keys, const Findings& dataset, const Findings& real) {
  Values gaps;
  for (const std::string& key : keys) {
    if (dataset.mean(key) && real.mean(key) > 0)
      gaps.push_back(std::abs(*dataset.mean(key) / *real.mean(key) - 1));
  }
  return gaps;
}

OfFindings mean_gap(const Keys& keys) {
  return [keys](const Findings& dataset, const Findings& real) {
    const Values gaps = gaps_to_real(keys, dataset, real);
    return gaps.empty() ? Figure() : recommend::mean_of(gaps);
  };
}

OfFindings widest_gap(const Keys& keys) {
  return [keys](const Findings& dataset, const Findings& real) {
    const Values gaps = gaps_to_real(keys, dataset, real);
    return gaps.empty() ? Figure() : std::ranges::max(gaps);
  };
}

std::optional<size_t> highest_of(const Keys& keys, const Findings& dataset) {
  const auto best =
      std::ranges::max_element(keys, {}, [&](auto& key) { return dataset.mean(key); });
  return dataset.mean(*best) > 0 ? std::optional<size_t>(best - keys.begin()) : std::nullopt;
}

double most_hits(const Keys& precisions, const Findings& real) {
  const auto best = highest_of(precisions, real);
  return best ? hits_at(*real.mean(precisions[*best]), real) : 0;
}

std::vector<RankedPair> ranked_pairs(const Findings& dataset, const Findings& real) {
  const auto precision = [](const Findings& findings, size_t index) {
    return findings.mean(algorithm_key(index) + "/precision").value_or(0);
  };
  std::vector<RankedPair> pairs;
  for (size_t first = 0; first < recommend::paper_algorithm_count; ++first) {
    for (size_t second = 0; second < first; ++second) {
      const auto order = precision(real, first) <=> precision(real, second);
      const auto [better, worse] =
          std::is_gt(order) ? std::pair(first, second) : std::pair(second, first);
      // Hits are counts, so the variance of their difference is about their sum.
      const double more = hits_at(precision(real, better), real);
      const double fewer = hits_at(precision(real, worse), real);
      pairs.push_back({recommend::all_algorithms[better].title,
                       recommend::all_algorithms[worse].title,
                       more > 1.1 * fewer && more - fewer > 2 * std::sqrt(more + fewer),
                       (precision(dataset, first) <=> precision(dataset, second)) == order});
    }
  }
  return pairs;
}

OfFindings count_pairs(bool (*counts)(const RankedPair&)) {
  return [counts](const Findings& dataset, const Findings& real) {
    return static_cast<double>(std::ranges::count_if(ranked_pairs(dataset, real), counts));
  };
}

}  // namespace ratesynth::evaluate
