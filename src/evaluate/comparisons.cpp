#include "evaluate/comparisons.hpp"

#include <cmath>

namespace ratesynth::evaluate {
namespace {

using recommend::Algorithm;
constexpr auto paper_algorithms =
    std::span(recommend::all_algorithms).first(recommend::paper_algorithm_count);

std::string precision_key(const Algorithm& algorithm) {
  return algorithm_key(algorithm) + "/precision";
}

double hits_at(const std::string& precision, const Findings& real) {
  const auto count = [&](const char* key) { return std::llround(real.mean(key).value_or(0)); };
  const auto users = static_cast<double>(scored_users(count("users"), count("items")));
  return real.mean(precision).value_or(0) * list_length * users;
}

Values gaps_to_real(const Keys& keys, const Findings& dataset, const Findings& real) {
  Values gaps;
  for (const std::string& key : keys) {
    if (dataset.mean(key) && real.mean(key) > 0)
      gaps.push_back(std::abs(*dataset.mean(key) / *real.mean(key) - 1));
  }
  return gaps;
}

OfFindings gap_by(auto statistic, const Keys& keys) {
  return [=](const Findings& dataset, const Findings& real) {
    const Values gaps = gaps_to_real(keys, dataset, real);
    return gaps.empty() ? Figure() : statistic(gaps);
  };
}

/// A sentence for each, which says that it is lost.
Keys chosen_pairs(bool only_clear, std::optional<bool> kept, const Findings& dataset,
                  const Findings& real) {
  Keys pairs;
  for (const Algorithm& first : paper_algorithms) {
    for (const Algorithm& second : std::span(paper_algorithms.data(), &first)) {
      const auto order_on = [&](const Findings& findings) {
        return findings.mean(precision_key(first)) <=> findings.mean(precision_key(second));
      };
      const auto [better, worse] =
          std::is_gt(order_on(real)) ? std::pair(first, second) : std::pair(second, first);
      // Hits are counts, so the variance of their difference is about their sum.
      const double more = hits_at(precision_key(better), real);
      const double fewer = hits_at(precision_key(worse), real);
      const bool is_clear = more > 1.1 * fewer && more - fewer > 2 * std::sqrt(more + fewer);
      const bool is_kept = order_on(dataset) == order_on(real);
      if ((is_clear || !only_clear) && kept.value_or(is_kept) == is_kept)
        pairs.push_back(fmt::format(" {} no longer beats {}.", better.title, worse.title));
    }
  }
  return pairs;
}

double outsiders_of(const Findings& real) {
  return std::min<double>(*real.mean("users") / 2, most_attacked_people);
}

}  // namespace

std::string entry_key(std::string_view list, std::string_view label, const nlohmann::json& value) {
  std::string key = fmt::format(R"({}/{{"{}":)", list, label);
  for (const char letter : value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace))
    key += letter == '/' ? "\\u002f" : std::string(1, letter);
  return key + '}';
}

std::string algorithm_key(const Algorithm& algorithm) {
  const bool is_papers = std::ranges::count(paper_algorithms, algorithm.key, &Algorithm::key) > 0;
  return entry_key(is_papers ? "top_n" : "further_top_n", "recommender", algorithm.key);
}

OfFindings mean_gap(const Keys& keys) { return gap_by(recommend::mean_of<Values>, keys); }
OfFindings widest_gap(const Keys& keys) { return gap_by(std::ranges::max, keys); }

OfFindings difference_in(const std::string& key) {
  return [key](const Findings& dataset, const Findings& real) {
    return dataset.mean(key) ? std::abs(*dataset.mean(key) - *real.mean(key)) : Figure();
  };
}

Figure realism_gap(const Findings& dataset, const Findings& real) {
  Keys keys = mapped(std::span(recommend::all_algorithms).subspan(1), precision_key);
  std::ranges::copy(hit_rate_keys, std::back_inserter(keys));
  Values gaps = gaps_to_real(keys, dataset, real);
  if (const Figure kept = dataset.mean("transfer")) gaps.push_back(std::abs(*kept - 1));
  if (const Figure gap = dataset.mean("tuning_gap")) gaps.push_back(*gap);
  return gaps.empty() ? Figure() : recommend::mean_of(gaps);
}

size_t highest_of(const Keys& keys, const Findings& dataset) {
  const auto mean = [&](const std::string& key) { return dataset.mean(key); };
  return std::ranges::max_element(keys, {}, mean) - keys.begin();
}

OfFindings highest(const Keys& keys) {
  return [keys](const Findings& dataset, const Findings&) {
    return dataset.mean(keys[highest_of(keys, dataset)]);
  };
}

OfFindings loss_by_choice(const Keys& keys) {
  return [keys](const Findings& dataset, const Findings& real) {
    const Figure best = real.mean(keys[highest_of(keys, real)]);
    const std::string& chosen = keys[highest_of(keys, dataset)];
    return best > 0 && dataset.mean(chosen) ? 1 - *real.mean(chosen) / *best : Figure();
  };
}

double most_hits(const Keys& precisions, const Findings& real) {
  return hits_at(precisions[highest_of(precisions, real)], real);
}

double chance_auc(const Findings& real) { return 0.5 + 3 / std::sqrt(6 * outsiders_of(real)); }

double chance_found(const Findings& real) {
  const double expected = 1 + outsiders_of(real) / 100;
  return (expected + 3 * std::sqrt(2 * expected)) / outsiders_of(real);
}

OfFindings count_pairs(bool only_clear, std::optional<bool> kept) {
  return [=](const Findings& dataset, const Findings& real) {
    return chosen_pairs(only_clear, kept, dataset, real).size();
  };
}

std::string lost_pairs_text(const Findings& dataset, const Findings& real) {
  const Keys lost = chosen_pairs(true, false, dataset, real);
  return std::accumulate(lost.begin(), lost.end(), std::string());
}

}  // namespace ratesynth::evaluate
