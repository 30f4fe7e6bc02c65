#pragma once

#include "ratesynth/evaluate/measures.hpp"

// Figures that compare a dataset's findings with the real ones.

namespace ratesynth::evaluate {

using Keys = std::vector<std::string>;

/// The entry of the JSON `list` whose `label` has this `value`, which is JSON too.
std::string entry_key(std::string_view list, std::string_view label, std::string_view value);
/// Of the scores of one of `recommend::all_algorithms`.
std::string algorithm_key(size_t index);

/// |figure / real figure - 1| for each of the `keys` that both have, unless the real one is 0.
Values gaps_to_real(const Keys& keys, const Findings& dataset, const Findings& real);
OfFindings mean_gap(const Keys& keys);
OfFindings widest_gap(const Keys& keys);

/// The place of the highest figure; nothing unless one is above 0.
std::optional<size_t> highest_of(const Keys& keys, const Findings& dataset);
/// How many hits lie behind the highest of these precisions.
double most_hits(const Keys& precisions, const Findings& real);

/// Two of the paper's recommenders, by their mean precisions.
struct RankedPair {
  /// On real data.
  std::string_view better;
  std::string_view worse;
  /// They differ there by more than 10%, and by two standard errors.
  bool is_clear;
  /// They compare alike on the dataset.
  bool is_kept;
};

std::vector<RankedPair> ranked_pairs(const Findings& dataset, const Findings& real);
OfFindings count_pairs(bool (*counts)(const RankedPair&));

}  // namespace ratesynth::evaluate
