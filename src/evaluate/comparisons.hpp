#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "ratesynth/evaluate/measures.hpp"

// Figures that follow from a dataset's findings and the real ones.

namespace ratesynth::evaluate {

/// Below this, a score is mostly noise.
constexpr double least_real_hits = 100;

using Keys = std::vector<std::string>;
inline const Keys hit_rate_keys{"order/hit_rate", "order/shuffled_hit_rate"};

Keys mapped(const auto& things, auto text_of) {
  Keys texts;
  texts.reserve(std::size(things));
  for (const auto& thing : things) texts.emplace_back(std::invoke(text_of, thing));
  return texts;
}

/// The entry of the JSON `list` whose `label` has this `value`, which may be any text.
std::string entry_key(std::string_view list, std::string_view label, const nlohmann::json& value);
std::string algorithm_key(const recommend::Algorithm& algorithm);

// Of |figure / real figure - 1|, over the `keys` that both have and that are not 0 on real data.
OfFindings mean_gap(const Keys& keys);
OfFindings widest_gap(const Keys& keys);
OfFindings difference_in(const std::string& key);
/// The mean gap of each precision but Random's, the hit rates, transfer and, as one, the tuning.
Figure realism_gap(const Findings& dataset, const Findings& real);

/// The place of the highest figure.
size_t highest_of(const Keys& keys, const Findings& dataset);
OfFindings highest(const Keys& keys);
/// The share of the best real figure that is lost by choosing among `keys` on the dataset.
OfFindings loss_by_choice(const Keys& keys);
/// How many hits lie behind the highest of these precisions.
double most_hits(const Keys& precisions, const Findings& real);

// What an attack may reach by sampling error: three standard errors, since the best of four counts.
double chance_auc(const Findings& real);
double chance_found(const Findings& real);

/// Pairs of the paper's recommenders. A clear pair's real precisions differ by over 10% and over
/// two standard errors, and a kept one compares alike on the dataset.
OfFindings count_pairs(bool only_clear, std::optional<bool> kept);
std::string lost_pairs_text(const Findings& dataset, const Findings& real);

}  // namespace ratesynth::evaluate
